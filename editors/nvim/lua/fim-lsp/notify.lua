-- Shows warnings without interrupting typing.
local M = { history = {} }

local MORE = "… (:FimLsp log)"
local READING_MS = 5000

--- "-- INSERT --" would overwrite the message at once.
local function suspend_showmode()
  if vim.o.showmode and vim.fn.mode() == "i" then
    vim.o.showmode = false
    vim.defer_fn(function()
      vim.o.showmode = true
    end, READING_MS)
  end
end

function M.warn(message)
  local text = "fim-lsp: " .. message:gsub("^fim%-lsp: ", ""):gsub("%s+", " ")
  table.insert(M.history, text)
  vim.schedule(function()
    -- A message that overflows the line, or follows another, ends in a hit-enter prompt.
    if vim.fn.strdisplaywidth(text) >= vim.v.echospace then
      text = vim.fn.strcharpart(text, 0, vim.v.echospace - #MORE) .. MORE
    end
    suspend_showmode()
    vim.cmd.redraw()
    vim.notify(text, vim.log.levels.WARN)
  end)
end

return M
