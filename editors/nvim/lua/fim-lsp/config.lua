-- The options of setup(); doc/fim-lsp.txt describes each.
local M = { given = false }

local DEFAULTS = {
  auto = true,
  ghost_text = true,
  next_edit = true,
  settings = {},
  keys = {
    accept = "<Tab>",
    accept_word = "<M-Right>",
    accept_line = "<M-Down>",
    next = "<M-]>",
    previous = "<M-[>",
    dismiss = "<C-]>",
    trigger = "<M-\\>",
  },
}
local TYPES = {
  auto = "boolean",
  ghost_text = "boolean",
  next_edit = "boolean",
  settings = "table",
  keys = "table",
  cmd = "table",
  releases = "string",
}

M.options = vim.deepcopy(DEFAULTS)

local function reject(name, advice)
  require("fim-lsp.notify").warn(("Bad option %s: %s."):format(name, advice))
end

--- A bad value is reported and left out.
function M.set(given)
  local options = vim.deepcopy(DEFAULTS)
  for name, value in pairs(given or {}) do
    if type(value) ~= TYPES[name] then
      reject(name, TYPES[name] and "give a " .. TYPES[name] or "see :help fim-lsp-options")
    elseif name ~= "keys" then
      options[name] = value
    else
      for action, key in pairs(value) do
        if DEFAULTS.keys[action] and (key == false or type(key) == "string" and key ~= "") then
          options.keys[action] = key or nil
        else
          reject("keys." .. action, "see :help fim-lsp-keys")
        end
      end
    end
  end
  M.options, M.given = options, true
end

return M
