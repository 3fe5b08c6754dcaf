-- Where the cursor is, and the text on its line.
local M = {}

function M.here()
  local row, column = unpack(vim.api.nvim_win_get_cursor(0))
  local line = vim.api.nvim_get_current_line()
  return {
    buffer = vim.api.nvim_get_current_buf(),
    tick = vim.b.changedtick,
    row = row - 1,
    rows_below = vim.api.nvim_buf_line_count(0) - row,
    left = line:sub(1, column),
    right = line:sub(column + 1),
  }
end

--- The place as LSP parameters, in UTF-16: a character of four bytes counts twice.
function M.params(place)
  local _, characters = place.left:gsub("[^\128-\191]", "")
  local _, long = place.left:gsub("[\240-\247]", "")
  return {
    textDocument = { uri = vim.uri_from_bufnr(place.buffer) },
    position = { line = place.row, character = characters + long },
  }
end

return M
