-- The public functions, and the events that drive the plugin.
local buffers = require("fim-lsp.buffers")
local commands = require("fim-lsp.commands")
local config = require("fim-lsp.config")
local context = require("fim-lsp.context")
local macro = require("fim-lsp.macro")
local next_edit = require("fim-lsp.next_edit")
local notify = require("fim-lsp.notify")
local status = require("fim-lsp.status")
local suggestion = require("fim-lsp.suggestion")

local M = {}

function M.accept()
  return suggestion.accept("whole") or next_edit.accept()
end

function M.accept_word()
  return suggestion.accept("word")
end

function M.accept_line()
  return suggestion.accept("line") or next_edit.advance()
end

function M.next()
  return suggestion.cycle(1)
end

function M.previous()
  return suggestion.cycle(-1)
end

function M.visible()
  return suggestion.acceptable() ~= nil or next_edit.visible()
end

function M.dismiss()
  return suggestion.dismiss() or next_edit.dismiss()
end

M.trigger, M.status = suggestion.trigger, status.text

function M.statusline()
  return (status.text():gsub("%%", "%%%%"))
end

local function define_highlights()
  for name, look in pairs({
    FimLspGhost = { link = vim.fn.hlexists("ComplHint") == 1 and "ComplHint" or "Comment" },
    FimLspCount = { link = "MoreMsg" },
    FimLspHint = { link = "Pmenu" },
    FimLspAdded = { link = "DiffAdd" },
    -- Many colour schemes make DiffDelete unreadable, since it is meant for filler lines.
    FimLspRemoved = { link = "DiagnosticError" },
    FimLspStrike = { strikethrough = true, cterm = { strikethrough = true } },
  }) do
    look.default = true
    vim.api.nvim_set_hl(0, name, look)
  end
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
  on("BufLeave", suggestion.clear)
  on("SafeState", suggestion.refit)
  on("CompleteChanged", vim.schedule_wrap(suggestion.refit))
  -- Unlike InsertLeave, this also fires on CTRL-C.
  on("ModeChanged", suggestion.clear, "i*:[^i]*")
  on({ "TextChanged", "TextChangedI", "TextChangedP", "RecordingEnter" }, next_edit.refresh)
  on("CompleteChanged", vim.schedule_wrap(next_edit.refresh))
  on("User", next_edit.refresh, "FimLspSuggestion")
  on("SafeState", next_edit.idle)
  on("ModeChanged", next_edit.refresh, "n*:i")
  on("ModeChanged", next_edit.left_insert_mode, "i*:n")
  on("BufFilePre", buffers.detach)
  on({ "BufEnter", "FocusGained" }, vim.schedule_wrap(buffers.check))
  on("RecordingEnter", macro.start)
  on("RecordingLeave", macro.stop)
  on("TextYankPost", context.yanked)
  on({ "BufEnter", "WinScrolled" }, context.scrolled)
  on({ "InsertEnter", "TextChangedI", "TextChangedP", "CursorMovedI" }, context.typed)
  on("ColorScheme", define_highlights)
  refresh_soon()
end

local function define_command()
  local names = vim.fn.sort(vim.tbl_keys(commands))
  vim.api.nvim_create_user_command("FimLsp", function(given)
    local name, argument = vim.trim(given.args):match("^(%S*)%s*(.*)$")
    local command = commands[name == "" and "why" or name]
    if not command or argument ~= "" and name ~= "model" then
      return notify.inform("Choose from " .. table.concat(names, ", "))
    end
    command(argument ~= "" and argument or nil)
  end, {
    nargs = "?",
    bar = true,
    desc = "Control fim-lsp",
    complete = function(start, line)
      local of_model = line:find("%smodel%s")
      if of_model and (start:find("^[./~]") or start:find("^%a:")) then
        return vim.fn.getcompletion(start, "file")
      end
      return vim.tbl_filter(function(name)
        return vim.startswith(name, start)
      end, of_model and require("fim-lsp.models").names() or names)
    end,
  })
end

function M.setup(options)
  if config.given then
    suggestion.clear()
    next_edit.clear()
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
