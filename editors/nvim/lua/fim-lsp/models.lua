-- The model picker, and the choice that it remembers.
local notify = require("fim-lsp.notify")

local M = {}

local CHOICE = vim.fn.stdpath("data") .. "/fim-lsp/model"

local function chosen()
  return vim.fn.filereadable(CHOICE) == 1 and vim.fn.readfile(CHOICE)[1] or nil
end

--- Returns nil if the server's settings file decides.
function M.current()
  return require("fim-lsp.config").options.settings.model or chosen()
end

local function remember(name)
  vim.fn.mkdir(vim.fs.dirname(CHOICE), "p")
  vim.fn.writefile({ name }, CHOICE)
end

local function describe(model, recommended)
  if not model.name then
    return "Forget my choice, and use the settings file"
  end
  local size = model.installed and "installed" or model.gigabytes .. " GB"
  local advice = model.name == recommended and "; recommended" or ""
  return ("%s: for %s; %s; %s%s"):format(model.name, model.use, model.licence, size, advice)
end

local function show_picker(catalogue, on_chosen)
  local recommended, choices = catalogue.recommended or catalogue.default, {}
  for _, model in ipairs(catalogue.models) do
    table.insert(choices, model.name == recommended and 1 or #choices + 1, model)
  end
  if chosen() then
    table.insert(choices, {})
  end
  vim.ui.select(choices, {
    prompt = "Model for fim-lsp",
    format_item = function(model)
      return describe(model, recommended)
    end,
  }, function(model)
    if model then
      remember(model.name)
      on_chosen()
    end
  end)
end

function M.pick(on_chosen)
  local command, problem = require("fim-lsp.program").command("models", "list", "--json")
  if require("fim-lsp.config").options.settings.model then
    return notify.warn("setup() sets the model. Remove settings.model there to pick one.")
  elseif not command then
    return notify.warn(problem)
  end
  local function listed(result)
    if result.code ~= 0 then
      return notify.warn("Cannot list the models. " .. result.stderr)
    end
    show_picker(vim.json.decode(result.stdout, { luanil = { object = true } }), on_chosen)
  end
  vim.system(command, { text = true }, vim.schedule_wrap(listed))
end

return M
