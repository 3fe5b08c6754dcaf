vim.lsp.config("fim-lsp", {
  cmd = { "fim-lsp", "serve", "--model", "starter" },
  root_dir = vim.fn.getcwd(),
})
vim.lsp.enable("fim-lsp")
vim.lsp.inline_completion.enable()

-- Neovim's range does not follow typing, so compare the line with the one it asked about.
local asked = ""
vim.api.nvim_create_autocmd("LspRequest", {
  callback = function(event)
    local request = event.data.request
    if request.type == "pending" and request.method == "textDocument/inlineCompletion" then
      asked = vim.fn.getline(".")
    end
  end,
})
local function mend(item)
  local row, col, _, end_col = item.range:to_extmark()
  local typed = item.insert_text:sub(1, math.max(0, vim.fn.col(".") - 1 - col))
  local same_line = vim.fn.getline(".") == asked:sub(1, col) .. typed .. asked:sub(col + 1)
  if same_line and vim.fn.line(".") == row + 1 and vim.fn.col(".") == col + #typed + 1 then
    item.range.end_col = end_col + #typed
    return item
  end
  vim.api.nvim_feedkeys("\t", "in", false)
end
vim.keymap.set("i", "<Tab>", function()
  return vim.lsp.inline_completion.get({ on_accept = mend }) and "" or "<Tab>"
end, { expr = true })
