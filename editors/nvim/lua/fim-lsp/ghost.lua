-- Draws an offer.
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

local function mark(place, column, options)
  -- Inline text that combines would take the colours of a matched bracket before it.
  options.hl_mode = options.virt_text_pos == "inline" and "replace" or "combine"
  vim.api.nvim_buf_set_extmark(place.buffer, namespace, place.row, column, options)
end

--- Woven around the closers that it covers, so that the line looks as it will after accepting.
local function draw_line(offer)
  for offset, text in pairs(insertions_of(offer)) do
    local options = { virt_text = { { text, "FimLspGhost" } }, virt_text_pos = "inline" }
    mark(offer.place, #offer.place.left + offset, options)
  end
end

--- The rest of the cursor's line will end up after the last line, so it is shown there.
local function draw_block(offer)
  local place, lines = offer.place, {}
  for line in vim.gsplit(offer.text, "\n", { plain = true }) do
    table.insert(lines, { { line, "FimLspGhost" } })
  end
  local first = table.remove(lines, 1)
  table.insert(lines[#lines], { place.right:sub(offer.covered + 1), "Normal" })
  table.insert(first, { (" "):rep(vim.fn.strdisplaywidth(place.right)) })
  local position = place.right == "" and "inline" or "overlay"
  mark(place, #place.left, { virt_text = first, virt_text_pos = position, virt_lines = lines })
end

function M.draw(offer, note)
  M.clear()
  drawn_in = offer.place.buffer
  local draw = offer.text:find("\n") and draw_block or draw_line
  draw(offer)
  if note then
    mark(offer.place, #offer.place.left, { virt_text = { { note, "FimLspCount" } } })
  end
end

return M
