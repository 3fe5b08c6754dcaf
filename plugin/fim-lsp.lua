if vim.fn.has("nvim-0.10") == 0 then
  return vim.notify("fim-lsp needs Neovim 0.10 or later.", vim.log.levels.ERROR)
end

local fim = require("fim-lsp")
-- Scheduled, since a plugin manager calls setup() with the user's options after this file.
vim.schedule(function()
  if not require("fim-lsp.config").given then
    fim.setup()
  end
end)
