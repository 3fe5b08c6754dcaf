-- The one server process, which all buffers share since it holds the model.
local config = require("fim-lsp.config")
local notify = require("fim-lsp.notify")
local status = require("fim-lsp.status")

local M = {}

local MAX_RESTARTS, STABLE_MS = 3, 60000
local NO_MODEL = "No model is installed yet. Run :FimLsp model"
local CANCELLED = "The download is cancelled. :FimLsp restart resumes it."
local OUTDATED = "The plugin came with a new server. Run :FimLsp install"
-- The plugin reports changes itself. This equals TextDocumentSyncKind.None but is spelt otherwise.
-- Neovim groups clients by that spelling, and 0.10 counts those that are still starting as None:
-- with such a group in use, closing one of their buffers raises an error.
local NO_SYNC = tonumber("-0.0")
local client_id
local last_id, crashed = 0, false
local restarts, last_exit = 0, 0
local restart_engine = false
-- A message of the server that we word otherwise. It is sent again as `window/showMessage`.
local replaced
local update_checked = false

function M.client()
  return client_id and vim.lsp.get_client_by_id(client_id)
end

--- Calls a method of a client, if that is running. Since 0.11 they take `self`.
function M.call_on(client, method, ...)
  if not (client and client.initialized) then
    return false
  elseif vim.fn.has("nvim-0.11") == 1 then
    return client[method](client, ...)
  end
  return client[method](...)
end

function M.call(method, ...)
  return M.call_on(M.client(), method, ...)
end

local function fail(message)
  status.update({ server = { state = "failed", message = message } })
  notify.warn(message)
end

local HANDLERS = {
  ["fim/status"] = function(_, report, context)
    if report.code == "no-model" then
      -- The server advises a shell command, but here the picker is easier.
      replaced = report.message
      report.message = report.cancelled and CANCELLED or NO_MODEL
    end
    if context.client_id == client_id then
      local news = report.message ~= status.server.message
      status.update({ server = report })
      if report.state == "ready" then
        require("fim-lsp.suggestion").retry()
      elseif report.code == "no-model" and news then
        notify.warn(report.message)
      end
    end
  end,
  ["fim/suggestionGrew"] = function(_, params)
    require("fim-lsp.suggestion").grow(params)
  end,
  ["fim/outOfStep"] = function(_, params)
    require("fim-lsp.changes").send_whole(params.uri)
    require("fim-lsp.buffers").check()
  end,
  ["fim/settingsChanged"] = function()
    require("fim-lsp.buffers").check()
  end,
  ["window/showMessage"] = function(_, params)
    if not (replaced and vim.endswith(params.message, replaced)) then
      notify.warn(params.message)
    end
  end,
}

local function exited(id)
  if id ~= client_id or vim.v.exiting ~= vim.NIL then
    return
  end
  client_id = nil
  restarts = vim.uv.now() - last_exit < STABLE_MS and restarts + 1 or 1
  last_exit = vim.uv.now()
  if restarts > MAX_RESTARTS then
    return fail("The server keeps stopping. Try :FimLsp doctor, then :FimLsp restart")
  end
  if crashed then
    notify.warn("The server stopped. Restarting it.")
  end
  status.update({ server = { state = "stopped" } })
  require("fim-lsp.buffers").attach()
end

--- Hides the exit status, since Neovim's message about it stops typing at a hit-enter prompt.
local function without_exit_status(command)
  return function(dispatchers)
    local function on_exit(code, signal)
      crashed = code ~= 0 or signal ~= 0
      dispatchers.on_exit(0, 0)
    end
    return vim.lsp.rpc.start(command, vim.tbl_extend("force", dispatchers, { on_exit = on_exit }))
  end
end

--- Attaches the current buffer too. After a failure it does nothing until stop() is called.
function M.start(on_attach)
  if client_id or status.server.state == "failed" then
    return
  end
  local installer = require("fim-lsp.installer")
  if installer.blocks_server() then
    return status.update({ server = { state = "loading", message = "Installing the server" } })
  end
  local command, problem = require("fim-lsp.program").command("serve")
  if not command then
    return fail(problem)
  end
  if not update_checked and installer.is_outdated() then
    notify.warn(OUTDATED)
  end
  update_checked = true
  local capabilities = vim.lsp.protocol.make_client_capabilities()
  -- As most servers use; Neovim warns when the clients of a buffer differ.
  capabilities.general.positionEncodings = { "utf-16" }
  capabilities.experimental = { fimSuggestionGrew = true, fimEditsElsewhere = true }
  local models = require("fim-lsp.models")
  models.migrate()
  local chosen = { model = models.override() }
  local settings = vim.tbl_extend("keep", config.options.settings, chosen)
  status.update({ server = { state = "loading", message = "Starting the server" } })
  local started, id = pcall(vim.lsp.start, {
    name = "fim-lsp",
    cmd = without_exit_status(command),
    capabilities = capabilities,
    init_options = next(settings) and settings or nil,
    handlers = HANDLERS,
    on_attach = on_attach,
    on_init = function(client)
      client.server_capabilities.textDocumentSync.change = NO_SYNC
      vim.schedule(function()
        if restart_engine then
          restart_engine = not M.call("request", "fim/restart", vim.empty_dict(), function() end)
        end
      end)
    end,
    on_exit = vim.schedule_wrap(function(_, _, ended)
      vim.schedule(function() -- A second deferral runs after Neovim's own cleanup.
        exited(ended)
      end)
    end),
  }, {
    -- After `:lsp restart`, Neovim has already started the next client.
    reuse_client = function(client)
      return client.id > last_id and client.handlers["fim/status"] == HANDLERS["fim/status"]
    end,
  })
  client_id = started and id or nil
  last_id = client_id or last_id
  if not client_id then
    fail(("Cannot start %s. Reinstall it."):format(command[1]))
  end
end

--- With `engine_too`, the next server restarts the shared engine, since this server may hang.
function M.stop(engine_too)
  restart_engine = restart_engine or engine_too == true
  local client = M.client()
  if client and not client.initialized then
    client.rpc.terminate()
  end
  M.call("stop")
  client_id, restarts = nil, 0
  status.update({ server = { state = "stopped" } })
end

function M.restart(engine_too)
  local suggestion = require("fim-lsp.suggestion")
  suggestion.clear()
  require("fim-lsp.next_edit").clear()
  M.stop(engine_too)
  suggestion.refresh()
end

return M
