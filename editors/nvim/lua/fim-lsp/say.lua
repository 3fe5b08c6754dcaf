-- Warnings that come unasked, and so must not interrupt typing.
local M = { history = {} }

local MORE = "… (:FimLsp log)"

function M.warn(message)
  local text = "fim-lsp: " .. message:gsub("^fim%-lsp: ", ""):gsub("%s+", " ")
  table.insert(M.history, text)
  vim.schedule(function()
    -- A message that overflows the line, or follows another, ends in a hit-enter prompt.
    if vim.fn.strdisplaywidth(text) >= vim.v.echospace then
      text = vim.fn.strcharpart(text, 0, vim.v.echospace - #MORE) .. MORE
    end
    vim.cmd.redraw()
    vim.notify(text, vim.log.levels.WARN)
  end)
end

return M
