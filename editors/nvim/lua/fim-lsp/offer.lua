-- A suggestion at a place: `text` replaces the `covered` bytes right of the cursor, which are
-- closing brackets and quotes. It follows typing without the server, so that it never flickers.
local M = {}

local OPENER = { [")"] = "(", ["]"] = "[", ["}"] = "{" }
local CLOSERS = "^[%)%]}\"'`]*"

local function is_subsequence(part, whole)
  local at = 0
  for index = 1, #part do
    at = whole:find(part:sub(index, index), at + 1, true)
    if not at then
      return false
    end
  end
  return true
end

local function count(text, character)
  return select(2, text:gsub(vim.pesc(character), ""))
end

local function is_owed(closer, text)
  if OPENER[closer] then
    return count(text, OPENER[closer]) > count(text, closer)
  end
  return count(text, closer) % 2 == 1
end

function M.of(item, place)
  local covered = item.range["end"].character - item.range.start.character
  return { place = place, text = item.insertText, covered = covered }
end

--- What is left at a new place; nil unless all that happened since is typing a part of it.
function M.follow(offer, place)
  local old = offer.place
  if place.buffer ~= old.buffer or place.rows_below ~= old.rows_below or place.row < old.row then
    return nil
  end
  local lines = vim.api.nvim_buf_get_lines(place.buffer, old.row, place.row, true)
  table.insert(lines, place.left)
  local written = table.concat(lines, "\n")
  local closers = old.right:match(CLOSERS)
  local rest = old.right:sub(#closers + 1)
  local goal = old.left .. offer.text .. closers:sub(offer.covered + 1)
  -- The gap holds what the editor closed by itself.
  local gap = place.right:match(CLOSERS)
  local text = goal:sub(#written + 1)
  if
    #written < #old.left
    or not vim.startswith(goal, written)
    or place.right ~= gap .. rest
    or not is_subsequence(gap, text)
  then
    return nil
  end
  while gap ~= "" and gap:sub(-1) == text:sub(-1) do
    gap, text = gap:sub(1, -2), text:sub(1, -2)
  end
  return text:find("%S") and { place = place, text = text, covered = #gap } or nil
end

--- The leading part that a pattern matches. It covers the closers that it brings itself.
function M.part(offer, pattern)
  local text = offer.text:match(pattern) or offer.text
  local left, gap = offer.text:sub(#text + 1), offer.place.right:sub(1, offer.covered)
  while gap ~= "" do
    local closer = gap:sub(1, 1)
    local brought = text:find(closer, 1, true) and not is_owed(closer, offer.place.left .. text)
    if not brought and is_subsequence(gap, left) then
      break
    end
    gap = gap:sub(2)
  end
  return { place = offer.place, text = text, covered = offer.covered - #gap }
end

local function break_undo()
  vim.go.undolevels = vim.go.undolevels
end

--- Through the API and not as keys, so that nothing is indented, paired or read as a key code.
function M.insert(offer)
  local row, column = offer.place.row, #offer.place.left
  local lines = vim.split(offer.text, "\n", { plain = true })
  break_undo()
  vim.api.nvim_buf_set_text(0, row, column, row, column + offer.covered, lines)
  vim.api.nvim_win_set_cursor(0, { row + #lines, (#lines == 1 and column or 0) + #lines[#lines] })
  break_undo()
  -- A completion without a menu may be under way, and would take this text for its own.
  if vim.fn.mode(true) == "ic" then
    vim.api.nvim_feedkeys(vim.keycode("<C-x><C-z>"), "in", false)
  end
end

return M
