-- :checkhealth fim-lsp
local status = require("fim-lsp.status")

local M = {}

local function check_server()
  local report = status.server
  if report.state == "ready" then
    local model = report.model
    local where = model.gpu and "the GPU" or "the CPU"
    if (model.endpoint or "") ~= "" then
      where = model.endpoint .. ", which your code is sent to"
    end
    vim.health.ok(("%s is loaded, on %s"):format(model.name, where))
  elseif report.state == "failed" then
    vim.health.error(report.message)
  elseif report.state == "loading" then
    vim.health.info("Loading: " .. report.message)
  else
    vim.health.info("The server is not running. It starts when you edit a file.")
  end
end

function M.check()
  vim.health.start("fim-lsp")
  local command, problem = require("fim-lsp.program").command()
  if not command then
    return vim.health.error(problem)
  end
  vim.health.ok("The program is " .. vim.fn.exepath(command[1]))
  check_server()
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
