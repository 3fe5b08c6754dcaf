-- The public functions, and the events that drive the plugin.
local buffers = require("fim-lsp.buffers")
local commands = require("fim-lsp.commands")
local config = require("fim-lsp.config")
local status = require("fim-lsp.status")
local suggestion = require("fim-lsp.suggestion")

local M = {}

local WORD, LINE = "^[^%w_\128-\255]*[%w_\128-\255]+", "^%s*[^\n]+"

function M.accept()
  return suggestion.accept()
end

function M.accept_word()
  return suggestion.accept(WORD)
end

function M.accept_line()
  return suggestion.accept(LINE)
end

function M.next()
  return suggestion.cycle(1)
end

function M.previous()
  return suggestion.cycle(-1)
end

function M.visible()
  return suggestion.current() ~= nil
end

M.dismiss, M.trigger, M.status = suggestion.dismiss, suggestion.trigger, status.text

function M.statusline()
  return (status.text():gsub("%%", "%%%%"))
end

local function define_highlights()
  local ghost = vim.fn.hlexists("ComplHint") == 1 and "ComplHint" or "Comment"
  vim.api.nvim_set_hl(0, "FimLspGhost", { link = ghost, default = true })
  vim.api.nvim_set_hl(0, "FimLspCount", { link = "MoreMsg", default = true })
end

local function listen()
  local group = vim.api.nvim_create_augroup("fim-lsp", {})
  local function on(events, callback, pattern)
    vim.api.nvim_create_autocmd(events, {
      group = group,
      pattern = pattern,
      callback = function(event)
        callback(event.buf) -- Returning a true result would delete the autocommand.
      end,
    })
  end
  local refresh_soon = vim.schedule_wrap(suggestion.refresh)
  -- These fire before the screen is drawn, so it never shows a suggestion that is out of date.
  on({ "TextChangedI", "TextChangedP", "CursorMovedI", "CursorMoved" }, suggestion.refresh)
  on({ "BufEnter", "FileType", "InsertEnter", "CompleteDone" }, refresh_soon)
  on({ "BufLeave", "CompleteChanged" }, suggestion.clear)
  -- Unlike InsertLeave, this also fires on CTRL-C.
  on("ModeChanged", suggestion.clear, "i*:[^i]*")
  on("BufFilePre", buffers.detach)
  on("ColorScheme", define_highlights)
  refresh_soon()
end

local function define_command()
  local names = vim.fn.sort(vim.tbl_keys(commands))
  vim.api.nvim_create_user_command("FimLsp", function(given)
    local command = commands[given.args == "" and "why" or vim.trim(given.args)]
    if not command then
      return vim.notify("fim-lsp: Choose from " .. table.concat(names, ", "), vim.log.levels.WARN)
    end
    command()
  end, {
    nargs = "?",
    bar = true,
    desc = "Control fim-lsp",
    complete = function(start)
      return vim.tbl_filter(function(name)
        return vim.startswith(name, start)
      end, names)
    end,
  })
end

function M.setup(options)
  if config.given then
    suggestion.clear()
    require("fim-lsp.server").stop()
    pcall(vim.keymap.del, "i", config.options.keys.trigger)
  end
  config.set(options)
  if config.options.keys.trigger then
    vim.keymap.set("i", config.options.keys.trigger, M.trigger, { desc = "Ask for a suggestion" })
  end
  define_highlights()
  define_command()
  listen()
end

return M
