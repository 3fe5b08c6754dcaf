-- Keeps the suggestion in step with the cursor and the text.
local buffers = require("fim-lsp.buffers")
local config = require("fim-lsp.config")
local ghost = require("fim-lsp.ghost")
local keys = require("fim-lsp.keys")
local offer = require("fim-lsp.offer")
local cursor = require("fim-lsp.cursor")
local request = require("fim-lsp.request")
local server = require("fim-lsp.server")

local M = {
  -- Why the plugin last showed nothing, or nil if the server knows the reason.
  skip_reason = nil,
}

local offers, index, were_invoked = {}, 1, false
-- The cursor at the last refresh.
local last_cursor

local function draw()
  if offers[index] and config.options.ghost_text then
    ghost.draw(offers[index], #offers > 1 and ("(%d/%d)"):format(index, #offers) or nil)
    keys.map()
  else
    ghost.clear()
    keys.unmap()
  end
end

function M.clear()
  request.cancel()
  offers, index, last_cursor = {}, 1, nil
  draw()
end

local function blocked_reason()
  if vim.fn.pumvisible() == 1 then
    return "Neovim's completion menu was open."
  elseif vim.fn.reg_recording() ~= "" or vim.fn.reg_executing() ~= "" then
    return "A macro could not replay a suggestion, so none was asked for."
  end
end

local function explain_why()
  require("fim-lsp.explain").why(require("fim-lsp.notify").warn)
end

--- `after` is the offer on show, if the user asked for an alternative to it.
local function ask(invoked, after)
  local asked_at = last_cursor
  M.skip_reason = nil
  request.send(asked_at, invoked, function(answers)
    if vim.deep_equal(asked_at, cursor.current()) then
      offers, index, were_invoked = answers, 1, invoked
      if after and offers[2] and offers[1].text == after.text then
        index = 2
      end
      draw()
      vim.api.nvim_exec_autocmds("User", { pattern = "FimLspSuggestion", modeline = false })
      if invoked and #offers == 0 then
        explain_why()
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
  server.call("notify", "fim/cursor", cursor.params(here))
end

--- Keys that come in a burst raise no events between them, so everything that reads the suggestion
--- calls this first. It is cheap when nothing has changed.
function M.refresh()
  if not buffers.attach() then
    return M.clear()
  end
  local here, inserting = cursor.current(), vim.fn.mode() == "i"
  if not inserting or blocked_reason() then
    M.skip_reason = inserting and blocked_reason() or M.skip_reason
    M.clear()
    return not inserting and warm(here)
  elseif vim.deep_equal(here, last_cursor) then
    return
  end
  local only_moved = last_cursor
    and last_cursor.buffer == here.buffer
    and last_cursor.tick == here.tick
  last_cursor = here
  if only_moved then
    -- Auto-pair plugins type a closer by stepping over it.
    offers = offers[index] and offers[index].covered > 0 and offers or {}
  end
  follow(here)
  draw()
  -- The server remembers only the first alternative, and would replace another with it.
  if offers[index] and were_invoked then
    request.cancel()
  elseif only_moved or not config.options.auto then
    if not config.options.auto then
      M.skip_reason = "The auto option is off, so suggestions come only when you ask."
    end
    request.cancel()
    warm(here)
  else
    ask(false)
  end
end

--- Asks again for what was typed while the model loaded, unless a request is waiting for it.
function M.retry()
  if not request.is_pending() then
    last_cursor = nil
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
  if last_cursor then
    ask(true)
  else
    explain_why()
  end
  return last_cursor ~= nil
end

--- An automatic suggestion comes alone, so the first cycle asks for its alternatives.
function M.cycle(step)
  local current = M.current()
  if current and not were_invoked then
    ask(true, current)
  elseif current then
    index = (index + step - 1) % #offers + 1
    draw()
  end
  return current ~= nil
end

function M.dismiss()
  local current, here = M.current(), last_cursor
  M.clear()
  last_cursor, M.skip_reason = here, current and "You dismissed the suggestion." or M.skip_reason
  return current ~= nil
end

return M
