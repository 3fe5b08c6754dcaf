-- Draws an offer as ghost text.
local insertions_of = require("fim-lsp.offer").insertions

local M = {}

local namespace = vim.api.nvim_create_namespace("fim-lsp")
local drawn_in

function M.clear()
  if drawn_in and vim.api.nvim_buf_is_valid(drawn_in) then
    vim.api.nvim_buf_clear_namespace(drawn_in, namespace, 0, -1)
  end
  drawn_in = nil
end

local function mark(cursor, column, options)
  -- With "combine", inline text would take the colours of a matched bracket before it.
  options.hl_mode = options.virt_text_pos == "inline" and "replace" or "combine"
  vim.api.nvim_buf_set_extmark(cursor.buffer, namespace, cursor.row, column, options)
end

--- Draws the new text between the covered closers, so the line looks as it will after accepting.
local function draw_line(offer)
  for offset, text in pairs(insertions_of(offer)) do
    local options = { virt_text = { { text, "FimLspGhost" } }, virt_text_pos = "inline" }
    mark(offer.cursor, #offer.cursor.left + offset, options)
  end
end

--- The rest of the cursor's line will end up after the last line, so it is shown there.
local function draw_block(offer)
  local cursor, lines = offer.cursor, {}
  for line in vim.gsplit(offer.text, "\n", { plain = true }) do
    table.insert(lines, { { line, "FimLspGhost" } })
  end
  local first = table.remove(lines, 1)
  table.insert(lines[#lines], { cursor.right:sub(offer.covered + 1), "Normal" })
  table.insert(first, { (" "):rep(vim.fn.strdisplaywidth(cursor.right)) })
  local position = cursor.right == "" and "inline" or "overlay"
  mark(cursor, #cursor.left, { virt_text = first, virt_text_pos = position, virt_lines = lines })
end

function M.draw(offer, counter)
  M.clear()
  drawn_in = offer.cursor.buffer
  local draw = offer.text:find("\n") and draw_block or draw_line
  draw(offer)
  if counter then
    mark(offer.cursor, #offer.cursor.left, { virt_text = { { counter, "FimLspCount" } } })
  end
end

return M
