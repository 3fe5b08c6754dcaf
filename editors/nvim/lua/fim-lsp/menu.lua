-- The suggestion as an item for a completion menu.
local cursor = require("fim-lsp.cursor")
local suggestion = require("fim-lsp.suggestion")

local M = {}

local PLAIN_TEXT = 1
local group = vim.api.nvim_create_augroup("fim-lsp.menu", {})

--- Menus match against the word being typed, so the item starts with that. Columns count bytes.
local function item_of(offer, word_start)
  local row, left = offer.cursor.row, offer.cursor.left
  local text = left:sub(word_start + 1) .. offer.text
  local first_line = text:match("[^\n]*")
  return {
    label = first_line .. (first_line ~= text and " …" or ""),
    filterText = first_line,
    -- nvim-cmp puts this in the buffer while the item is only selected.
    word = text:match("^[%w_\128-\255]+") or left:sub(word_start + 1),
    kind = vim.lsp.protocol.CompletionItemKind.Text,
    documentation = { kind = "plaintext", value = text },
    insertTextFormat = PLAIN_TEXT,
    textEdit = {
      newText = text,
      range = {
        start = { line = row, character = word_start },
        ["end"] = { line = row, character = #left + offer.covered },
      },
    },
  }
end

--- Answers at once, so that the menu never waits, and again if the suggestion comes later.
function M.complete(word_start, answer)
  vim.api.nvim_clear_autocmds({ group = group })
  local offer, asked_at = suggestion.current(), cursor.current()
  answer({ offer and item_of(offer, word_start) })
  if offer then
    return
  end
  vim.api.nvim_create_autocmd("User", {
    group = group,
    pattern = "FimLspSuggestion",
    callback = function()
      local late = suggestion.current()
      if late and vim.deep_equal(late.cursor, asked_at) then
        answer({ item_of(late, word_start) })
        return true
      end
    end,
  })
end

return M
