-- An offer is a suggestion at a cursor: `text` replaces the `covered` bytes right of the cursor.
-- Those are closers that the text also has, in the same order, and the server decides which.
-- The plugin updates an offer as the user types, so that it does not flicker between answers.
local bytes_in = require("fim-lsp.cursor").bytes_in

local M = {}

local OPENER = { [")"] = "(", ["]"] = "[", ["}"] = "{", [">"] = "<" }
-- Whatever leads up to a bracket or quote belongs to it, as in ` }`, ` -->` and `</button>`.
local CLOSER = "^[^%)%]}>\"'`]*.?"
local CHARACTER = "^.[\128-\191]*"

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

local function common_end(one, other)
  local length = 0
  while length < #one and one:byte(-length - 1) == other:byte(-length - 1) do
    length = length + 1
  end
  return length
end

local function without_end(text, length)
  return text:sub(1, #text - length)
end

local function count(text, piece)
  return select(2, text:gsub(vim.pesc(piece), ""))
end

--- Whether the text has an opener that still needs this closer.
local function is_unclosed(closer, text)
  local tag = closer:match("^</(.*)>$")
  local opener = tag and "<" .. tag or OPENER[closer]
  if opener then
    return count(text, opener) > count(text, closer)
  end
  return #closer == 1 and count(text, closer) % 2 == 1
end

function M.of(item, cursor)
  local units = item.range["end"].character - item.range.start.character
  return { cursor = cursor, text = item.insertText, covered = bytes_in(cursor.right, units) }
end

--- The rest of the offer at a new cursor, or nil if the user did anything but type a part of it.
function M.follow(offer, cursor)
  local old = offer.cursor
  if cursor.buffer ~= old.buffer or cursor.rows_below ~= old.rows_below or cursor.row < old.row then
    return nil
  end
  local lines = vim.api.nvim_buf_get_lines(cursor.buffer, old.row, cursor.row, true)
  table.insert(lines, cursor.left)
  local written = table.concat(lines, "\n")
  local goal = old.left .. offer.text .. old.right:sub(offer.covered + 1)
  if #written < #old.left or not vim.startswith(goal, written) then
    return nil
  end
  -- A closer may have been typed over, but nothing may have been deleted.
  local same = common_end(old.right, cursor.right)
  local added = written:sub(#old.left + 1) .. without_end(cursor.right, same)
  local to_come = goal:sub(#written + 1)
  local kept = common_end(cursor.right, to_come)
  -- Two end tags may end alike, and neither may be cut inside its name.
  while kept > 0 and without_end(cursor.right, kept):sub(-1):find("[%w\128-\255]") do
    kept = kept - 1
  end
  -- The gap holds the closers that the editor inserted automatically.
  local gap, text = without_end(cursor.right, kept), without_end(to_come, kept)
  local fits = is_subsequence(without_end(old.right, same), added) and is_subsequence(gap, text)
  -- Spaces alone are offered only if other text follows them, as in `{{ name }}`.
  if fits and text ~= "" and to_come:find("%S") then
    return { cursor = cursor, text = text, covered = #gap }
  end
end

--- The leading part that a pattern matches. It covers only the closers that it contains.
function M.part(offer, pattern)
  local text = offer.text:match(pattern) or offer.text
  local gap, covered = offer.cursor.right:sub(1, offer.covered), 0
  while covered < #gap do
    local padded = gap:sub(covered + 1):match(CLOSER)
    local closer = vim.trim(padded)
    local contained = text:find(closer, 1, true)
      and not is_unclosed(closer, offer.cursor.left .. text)
    if not contained and is_subsequence(gap:sub(covered + 1), offer.text:sub(#text + 1)) then
      break
    end
    covered = covered + #padded
    -- A word may end inside a closer, as `</button` does, and then takes all of it.
    while #text < #offer.text and not is_subsequence(gap:sub(1, covered), text) do
      text = offer.text:sub(1, #text + 1)
    end
  end
  return { cursor = offer.cursor, text = text, covered = covered }
end

--- The pieces of new text, keyed by the number of covered bytes that come before each.
function M.insertions(offer)
  local gap, text, insertions = offer.cursor.right:sub(1, offer.covered), offer.text, {}
  while gap ~= "" do
    local closer = gap:match(CLOSER)
    local start, stop = text:find(closer, 1, true)
    if not (start and is_subsequence(gap:sub(#closer + 1), text:sub(stop + 1))) then
      closer = gap:match(CHARACTER)
      start = text:find(closer, 1, true) or #text + 1
    end
    insertions[offer.covered - #gap] = text:sub(1, start - 1)
    gap, text = gap:sub(#closer + 1), text:sub(start + #closer)
  end
  insertions[offer.covered] = text
  return insertions
end

local function break_undo()
  vim.go.undolevels = vim.go.undolevels
end

--- Uses the API and not keys, so that nothing is indented, paired or read as a key code.
function M.insert(offer)
  local row, column = offer.cursor.row, #offer.cursor.left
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
