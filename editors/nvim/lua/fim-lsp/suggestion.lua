-- Keeps the suggestion in step with the cursor and the text.
local buffers = require("fim-lsp.buffers")
local config = require("fim-lsp.config")
local ghost = require("fim-lsp.ghost")
local keys = require("fim-lsp.keys")
local offer = require("fim-lsp.offer")
local place = require("fim-lsp.place")
local request = require("fim-lsp.request")
local server = require("fim-lsp.server")

local M = {
  -- Why the plugin itself last held back; nil if the server had the last word.
  silence = nil,
}

local offers, index, asked_by_hand = {}, 1, false
-- The place at the last refresh.
local seen

local function draw()
  if offers[index] and config.options.ghost_text then
    ghost.draw(offers[index], #offers > 1 and ("(%d/%d)"):format(index, #offers) or nil)
    keys.borrow()
  else
    ghost.clear()
    keys.give_back()
  end
end

function M.clear()
  request.cancel()
  offers, index, seen = {}, 1, nil
  draw()
end

local function obstacle()
  if vim.fn.pumvisible() == 1 then
    return "Neovim's completion menu was open."
  elseif vim.fn.reg_recording() ~= "" or vim.fn.reg_executing() ~= "" then
    return "A macro could not replay a suggestion, so none was asked for."
  end
end

local function explain_silence()
  require("fim-lsp.explain").why(require("fim-lsp.say").warn)
end

--- `after` is an offer that the user has seen, and wants another in place of.
local function ask(by_hand, after)
  local asked_at = seen
  M.silence = nil
  request.send(asked_at, by_hand, function(answers)
    if vim.deep_equal(asked_at, place.here()) then
      offers, index, asked_by_hand = answers, 1, by_hand
      if after and offers[2] and offers[1].text == after.text then
        index = 2
      end
      draw()
      vim.api.nvim_exec_autocmds("User", { pattern = "FimLspSuggestion", modeline = false })
      if by_hand and #offers == 0 then
        explain_silence()
      end
    end
  end)
end

local function follow(here)
  local shown, kept = offers[index], {}
  index = 1
  for _, old in ipairs(offers) do
    local new = offer.follow(old, here)
    table.insert(kept, new)
    index = new and old == shown and #kept or index
  end
  offers = kept
end

local function warm(here)
  server.call("notify", "fim/cursor", place.params(here))
end

--- Cheap when nothing has changed. Keys that come in a burst raise no events between them, so
--- everything that reads the suggestion calls this first.
function M.refresh()
  if not buffers.attach() then
    return M.clear()
  end
  local here, inserting = place.here(), vim.fn.mode() == "i"
  if not inserting or obstacle() then
    M.silence = inserting and obstacle() or M.silence
    M.clear()
    return not inserting and warm(here)
  elseif vim.deep_equal(here, seen) then
    return
  end
  local only_moved = seen and seen.buffer == here.buffer and seen.tick == here.tick
  seen = here
  if only_moved then
    -- Plugins for pairs type a closer by stepping over it.
    offers = offers[index] and offers[index].covered > 0 and offers or {}
  end
  follow(here)
  draw()
  -- The server remembers only the first alternative, and would replace another with it.
  if offers[index] and asked_by_hand then
    request.cancel()
  elseif only_moved or not config.options.auto then
    if not config.options.auto then
      M.silence = "The auto option is off, so suggestions come only when you ask."
    end
    request.cancel()
    warm(here)
  else
    ask(false)
  end
end

--- Asks again for what was typed while the model loaded, unless a request is waiting for it.
function M.catch_up()
  if not request.is_pending() then
    seen = nil
    M.refresh()
  end
end

function M.current()
  M.refresh()
  return offers[index]
end

function M.accept(pattern)
  local current = M.current()
  if current then
    offer.insert(pattern and offer.part(current, pattern) or current)
    M.refresh()
  end
  return current ~= nil
end

function M.trigger()
  M.refresh()
  if seen then
    ask(true)
  else
    explain_silence()
  end
  return seen ~= nil
end

--- An automatic suggestion comes alone, so the first step asks for its alternatives.
function M.cycle(step)
  local current = M.current()
  if current and not asked_by_hand then
    ask(true, current)
  elseif current then
    index = (index + step - 1) % #offers + 1
    draw()
  end
  return current ~= nil
end

function M.dismiss()
  local current, here = M.current(), seen
  M.clear()
  seen, M.silence = here, current and "You dismissed the suggestion." or M.silence
  return current ~= nil
end

return M
