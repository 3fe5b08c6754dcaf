-- A snapshot of the cursor and the text on its line.
local M = {}

-- Since 0.11, the functions that count UTF-16 units take the name of an encoding.
local NAMES_ENCODING = vim.fn.has("nvim-0.11") == 1

function M.current()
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

local function units_in(text)
  return NAMES_ENCODING and vim.str_utfindex(text, "utf-16") or select(2, vim.str_utfindex(text))
end

--- The bytes that the first UTF-16 units of a text take up.
function M.bytes_in(text, units)
  units = math.min(units, units_in(text))
  return NAMES_ENCODING and vim.str_byteindex(text, "utf-16", units)
    or vim.str_byteindex(text, units, true)
end

--- The cursor as LSP parameters, in UTF-16.
function M.params(cursor)
  return {
    textDocument = { uri = vim.uri_from_bufnr(cursor.buffer) },
    position = { line = cursor.row, character = units_in(cursor.left) },
  }
end

return M
