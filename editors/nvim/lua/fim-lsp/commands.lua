-- The subcommands of :FimLsp.
local explain = require("fim-lsp.explain")
local models = require("fim-lsp.models")
local notify = require("fim-lsp.notify")
local program = require("fim-lsp.program")
local server = require("fim-lsp.server")
local status = require("fim-lsp.status")
local suggestion = require("fim-lsp.suggestion")

local M = {}

local NOT_USED = "Installed, but the cmd option or the fim-lsp on your PATH comes first."

--- Runs a command in a terminal window, where its progress and errors can be read.
local function run(...)
  local command, problem = program.command(...)
  if not command then
    return notify.inform(problem)
  end
  vim.cmd("botright 15new")
  local start = vim.fn.has("nvim-0.11") == 1 and vim.fn.jobstart or vim.fn.termopen
  start(command, { term = true })
  vim.cmd("normal! G")
end

M.why, M.status, M.prompt, M.log = explain.why, explain.status, explain.prompt, explain.log

function M.toggle()
  status.set_paused(not status.paused)
  suggestion.refresh()
  notify.inform(status.paused and "Paused until you run :FimLsp toggle again." or "Resumed.")
end

function M.restart()
  server.restart(true)
end

--- Goes on to the model: the one that is named, or else the picker if there is none yet.
local function install(model)
  require("fim-lsp.installer").run(function(terminal, outcome)
    if outcome or not server.client() then
      server.restart(false)
    end
    if not outcome then
      return
    end
    local function finish(message)
      terminal.close()
      notify.tell(program.is_own() and message or NOT_USED)
    end
    local function chosen()
      finish("The server is installed. It gets the model once a file is open.")
    end
    -- The window stays meanwhile, so that no server starts and complains that it has no model.
    if model then
      return models.use(model, chosen)
    end
    models.check_missing(function(missing)
      -- A picker would take the keys of a user who has gone back to work.
      if missing and terminal.has_focus() then
        return models.pick(chosen)
      end
      finish(outcome)
    end)
  end)
end

function M.install()
  install()
end

function M.model(name)
  if program.is_own() and not program.command() then
    install(name)
  elseif name then
    models.use(name)
  else
    models.pick()
  end
end

M.cancel = require("fim-lsp.download").cancel

function M.doctor()
  local model = models.override()
  run("doctor", unpack(model and { "--model", model } or {}))
end

function M.stats()
  run("stats")
end

return M
