-- The subcommands of :FimLsp.
local explain = require("fim-lsp.explain")
local program = require("fim-lsp.program")
local server = require("fim-lsp.server")
local status = require("fim-lsp.status")
local suggestion = require("fim-lsp.suggestion")

local M = {}

local function inform(message)
  vim.notify("fim-lsp: " .. message)
end

local function run(...)
  local command, problem = program.command(...)
  if not command then
    return inform(problem)
  end
  program.run(command)
end

function M.why()
  explain.why(inform)
end

function M.prompt()
  explain.prompt(inform)
end

M.log = explain.log

function M.toggle()
  status.update({ paused = not status.paused })
  suggestion.refresh()
  inform(status.paused and "Paused." or "Resumed.")
end

local function restart_server(engine_too)
  suggestion.clear()
  server.stop(engine_too)
  suggestion.refresh()
end

function M.restart()
  restart_server(true)
end

function M.model()
  require("fim-lsp.models").pick(function()
    restart_server(false)
  end)
end

function M.install()
  program.install(function()
    inform("The server is installed.")
    restart_server(false)
  end)
end

function M.doctor()
  local model = require("fim-lsp.models").current()
  run("doctor", unpack(model and { "--model", model } or {}))
end

function M.stats()
  run("stats")
end

return M
