-- :checkhealth fim-lsp
local status = require("fim-lsp.status")

local M = {}

local REPORT = { ready = "ok", failed = "error", loading = "info", stopped = "info" }

function M.check()
  vim.health.start("fim-lsp")
  local command, problem = require("fim-lsp.program").command()
  if not command then
    return vim.health.error(problem)
  end
  vim.health.ok("The program is " .. command[1])
  if require("fim-lsp.installer").is_outdated() then
    vim.health.warn("The plugin came with a new server.", "Run :FimLsp install")
  end
  vim.health[REPORT[status.server.state]](require("fim-lsp.explain").server())
  if status.paused then
    vim.health.warn("Suggestions are paused.", "Run :FimLsp toggle")
  end
  if #vim.lsp.get_clients({ name = "fim-lsp" }) > 1 then
    vim.health.warn(
      "Two servers are running.",
      "Remove vim.lsp.enable('fim-lsp') from your config."
    )
  end
  vim.health.info(":FimLsp doctor checks the build, the CPU, the GPU and the model's speed.")
end

return M
