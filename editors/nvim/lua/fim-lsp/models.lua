-- The model picker. The choice is the server's to store, so that all editors share it.
local config = require("fim-lsp.config")
local notify = require("fim-lsp.notify")
local program = require("fim-lsp.program")

local M = {}

-- The first release kept a choice of Neovim's own here, which won over the settings file.
local OLD_CHOICE = vim.fn.stdpath("data") .. "/fim-lsp/model"
local LIST_MS = 5000

local function old_choice()
  return vim.fn.filereadable(OLD_CHOICE) == 1 and vim.fn.readfile(OLD_CHOICE)[1] or nil
end

--- The model that this Neovim uses in place of the shared choice, if there is one.
function M.override()
  return config.options.settings.model or old_choice()
end

--- Runs `fim-lsp models`, and calls back with what it printed.
local function run(arguments, on_success, on_failure)
  local command, problem = program.command("models", unpack(arguments))
  if not command then
    return notify.inform(problem)
  end
  local function ended(result)
    if result.code ~= 0 then
      return (on_failure or notify.inform)(result.stderr)
    end
    on_success(result.stdout)
  end
  -- Otherwise Python writes to a pipe in the ANSI code page of Windows.
  local options = { text = true, env = { PYTHONIOENCODING = "utf-8" } }
  vim.system(command, options, vim.schedule_wrap(ended))
end

local function decode(json)
  return vim.json.decode(json, { luanil = { object = true } })
end

local function list(on_catalogue)
  run({ "list", "--json" }, function(json)
    on_catalogue(decode(json))
  end)
end

--- A running server follows the shared choice by itself, unless it was started with the old one.
local function follow_shared_choice()
  local had_old_choice = vim.fn.delete(OLD_CHOICE) == 0
  if had_old_choice or require("fim-lsp.status").server.state == "failed" then
    require("fim-lsp.server").restart(false)
  end
end

local migration_tried = false

--- Makes the old choice the shared one. If that is taken, both stay until the user picks: the
--- shared one may be an endpoint, to which this Neovim has never sent code.
function M.migrate()
  local name = not migration_tried and not config.options.settings.model and old_choice()
  migration_tried = true
  if not name then
    return
  end
  local function check(catalogue)
    if catalogue.chosen == name then
      return follow_shared_choice()
    end
    local advice = "Run :FimLsp model to pick one for all editors. Neovim uses %s, but %s names %s."
    notify.warn(advice:format(name, catalogue.config, catalogue.endpoint or catalogue.chosen))
  end
  -- If the model is gone, the server says so.
  run({ "use", "--if-unset", name }, function()
    list(check)
  end, function() end)
end

--- Options of setup() win over the shared choice, so a choice would change nothing here.
local function is_set_in_setup()
  local settings = config.options.settings
  local name = settings.endpoint and "endpoint" or settings.model and "model"
  if name then
    notify.inform(("Remove settings.%s from setup() to pick a model."):format(name))
  end
  return name ~= nil
end

function M.use(name, on_done)
  if not is_set_in_setup() then
    run({ "use", "--", name }, function(report)
      follow_shared_choice()
      if on_done then
        return on_done()
      end
      notify.inform(report)
    end)
  end
end

local function describe(model, catalogue)
  local size = model.installed and "installed" or model.gigabytes .. " GB"
  local advice = model.name == catalogue.recommended and "; recommended" or ""
  local chosen = model.name == (old_choice() or catalogue.chosen) and " (chosen)" or ""
  return ("%s%s: for %s; %s; %s%s"):format(
    model.name,
    chosen,
    model.use,
    model.licence,
    size,
    advice
  )
end

local function show_picker(catalogue, on_done)
  local choices = {}
  for _, model in ipairs(catalogue.models) do
    table.insert(choices, model.name == catalogue.recommended and 1 or #choices + 1, model)
  end
  if old_choice() and (catalogue.endpoint or catalogue.chosen) then
    table.insert(choices, {})
  end
  vim.ui.select(choices, {
    prompt = "Model for fim-lsp",
    format_item = function(model)
      return model.name and describe(model, catalogue)
        or ("%s, as the settings file says"):format(catalogue.endpoint or catalogue.chosen)
    end,
  }, function(model)
    if model and model.name then
      return M.use(model.name, on_done)
    elseif model then
      follow_shared_choice()
    end
    if on_done then
      on_done()
    end
  end)
end

function M.pick(on_done)
  if not is_set_in_setup() then
    list(function(catalogue)
      show_picker(catalogue, on_done)
    end)
  end
end

--- Calls back with whether the server would have no model to load.
function M.check_missing(on_answer)
  list(function(catalogue)
    local has_default = vim.iter(catalogue.models):any(function(model)
      return model.name == catalogue.default and model.installed
    end)
    local own = M.override() or config.options.settings.endpoint
    on_answer(not (own or catalogue.chosen or catalogue.endpoint or has_default))
  end)
end

--- For the command line's completion, which cannot wait for a callback.
function M.names()
  local command = program.command("models", "list", "--json")
  local result = command and vim.system(command, { text = true }):wait(LIST_MS)
  return vim.tbl_map(function(model)
    return model.name
  end, result and result.code == 0 and decode(result.stdout).models or {})
end

return M
