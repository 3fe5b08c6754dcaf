-- The server's state, and its text for the status line.
local M = {
  -- This is the last `fim/status`, or "stopped" while there is no server.
  server = { state = "stopped" },
  paused = false,
  thinking = false,
  milliseconds = nil,
}

function M.text()
  local server = M.server
  if M.paused or server.state == "stopped" then
    return "fim off"
  elseif server.state == "loading" then
    return "fim loading" .. (server.percent and (" %d%%"):format(server.percent) or "")
  elseif server.state == "failed" then
    return "fim failed"
  elseif M.thinking then
    return "fim thinking"
  end
  local model = server.model
  local where = (model.endpoint or "") ~= "" and " → " .. model.endpoint or ""
  local latency = M.milliseconds and (" %d ms"):format(M.milliseconds) or ""
  return "fim " .. model.name .. where .. latency
end

function M.update(changes)
  local before = M.text()
  for name, value in pairs(changes) do
    M[name] = value
  end
  if M.text() ~= before then
    vim.cmd("redrawstatus!")
    vim.api.nvim_exec_autocmds("User", { pattern = "FimLspStatus", modeline = false })
  end
end

return M
