-- The state of the server and of each buffer, and its text for the status line.

-- This file is there while suggestions are paused, so that a restart does not resume them.
local PAUSED = vim.fn.stdpath("state") .. "/fim-lsp/paused"
local DOCUMENT = { disabled = "off", excluded = "excluded", ["out-of-step"] = "out of step" }

local M = {
  -- This is the last `fim/status`, or "stopped" while there is no server.
  server = { state = "stopped" },
  -- The last `fim/documentStatus` of each buffer.
  documents = {},
  paused = vim.uv.fs_stat(PAUSED) ~= nil,
  thinking = false,
  milliseconds = nil,
}

--- The host that code is sent to, if there is one.
function M.host()
  local model = M.server.state == "ready" and M.server.model
  return model and (model.endpoint or "") ~= "" and model.endpoint or nil
end

--- It is about the current buffer, which in a status line is the window's.
function M.text()
  local server, document = M.server, M.documents[vim.api.nvim_get_current_buf()]
  if M.paused then
    return "fim paused"
  elseif server.state == "stopped" or require("fim-lsp.buffers").refusal(0) then
    return "fim off"
  elseif document and DOCUMENT[document.state] then
    return "fim " .. DOCUMENT[document.state]
  elseif server.state == "loading" then
    return "fim loading" .. ((server.percent or 0) > 0 and (" %d%%"):format(server.percent) or "")
  elseif server.state == "failed" then
    return "fim failed"
  end
  local where = M.host() and " → " .. M.host() or ""
  if M.thinking then
    return "fim thinking" .. where
  end
  local latency = M.milliseconds and (" %d ms"):format(M.milliseconds) or ""
  return "fim " .. server.model.name .. where .. latency
end

local announced

function M.update(changes)
  for name, value in pairs(changes) do
    M[name] = value
  end
  if changes.server then
    require("fim-lsp.download").follow(changes.server)
  end
  local text = M.text()
  if text ~= announced then
    announced = text
    vim.cmd("redrawstatus!")
    vim.api.nvim_exec_autocmds("User", { pattern = "FimLspStatus", modeline = false })
  end
end

function M.set_paused(paused)
  M.update({ paused = paused })
  if paused then
    vim.fn.mkdir(vim.fs.dirname(PAUSED), "p")
    vim.fn.writefile({}, PAUSED)
  else
    vim.fn.delete(PAUSED)
  end
end

return M
