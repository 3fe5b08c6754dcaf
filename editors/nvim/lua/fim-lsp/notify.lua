-- Shows messages without interrupting typing.
local M = { history = {} }

local MORE = "… (:FimLsp log)"
local READING_MS = 5000

local function is_inserting()
  return vim.fn.mode(true):find("^n?[iR]") ~= nil
end

--- "-- INSERT --" would overwrite the message at once.
local function suspend_showmode()
  if vim.o.showmode and is_inserting() then
    vim.o.showmode = false
    vim.defer_fn(function()
      vim.o.showmode = true
    end, READING_MS)
  end
end

local function one_line(message)
  return "fim-lsp: " .. vim.trim(message:gsub("^fim%-lsp: ", ""):gsub("%s+", " "))
end

--- A message that overflows the line, or follows another, ends in a hit-enter prompt.
local function fits(text)
  return vim.fn.strdisplaywidth(text) < vim.v.echospace
end

local function echo(text, level)
  suspend_showmode()
  vim.cmd.redraw()
  vim.notify(text, level)
end

--- For what the user did not ask for.
local function announce(message, level)
  local text = one_line(message)
  table.insert(M.history, text)
  vim.schedule(function()
    local start = require("fim-lsp.layout").split(text, vim.v.echospace - #MORE)
    echo(fits(text) and text or start .. MORE, level)
  end)
end

function M.warn(message)
  announce(message, vim.log.levels.WARN)
end

function M.tell(message)
  announce(message, vim.log.levels.INFO)
end

--- For an answer to the user. A long one, or one with a second part, is shown whole in a window
--- that the next key closes.
function M.inform(message, second_part)
  local text = one_line(message)
  local lines = { text, second_part }
  vim.list_extend(M.history, lines)
  vim.schedule(function()
    if fits(text) and not second_part then
      return echo(text, vim.log.levels.INFO)
    end
    local options = { border = "single", max_width = 76 }
    local _, window = vim.lsp.util.open_floating_preview(lines, "", options)
    vim.wo[window].linebreak = true
    local rows = vim.api.nvim_win_text_height(window, {}).all
    vim.api.nvim_win_set_height(window, rows)
  end)
end

return M
