-- Finds the fim-lsp program, or installs it from the repository that the plugin came in.
local M = {}

local REPOSITORY = vim.fn.fnamemodify(debug.getinfo(1, "S").source:sub(2), ":p:h:h:h:h:h")
local WINDOWS = vim.fn.has("win32") == 1
local VENV = vim.fn.stdpath("data") .. "/fim-lsp/venv"
local BIN = VENV .. (WINDOWS and "/Scripts/" or "/bin/")

--- Returns the command line with these arguments, or nil and a message for the user.
function M.command(...)
  local chosen = require("fim-lsp.config").options.cmd
  for _, command in ipairs(chosen and { chosen } or { { "fim-lsp" }, { BIN .. "fim-lsp" } }) do
    if vim.fn.executable(command[1] or "") == 1 then
      return vim.list_extend(vim.deepcopy(command), { ... })
    end
  end
  if chosen then
    return nil, ("Cannot run %s. Correct the cmd option."):format(chosen[1])
  end
  return nil, "The server is not installed. Run :FimLsp install"
end

--- Runs a command in a terminal window, where its progress and errors can be read.
function M.run(command, on_success)
  vim.cmd("botright 15new")
  local start = vim.fn.has("nvim-0.11") == 1 and vim.fn.jobstart or vim.fn.termopen
  start(command, {
    term = true,
    on_exit = function(_, code)
      if code == 0 and on_success then
        on_success()
      end
    end,
  })
  vim.cmd("normal! G")
end

local INSTALL = [[
import subprocess, sys, venv
folder, python, repository = sys.argv[1:]
if sys.version_info < (3, 11):
    sys.exit(f"fim-lsp needs Python 3.11 or later, and {sys.executable} is older.")
print("The first install compiles llama.cpp. That needs a C++ compiler, and about ten minutes.")
venv.create(folder, with_pip=True)
sys.exit(subprocess.call([python, "-m", "pip", "install", repository]))
]]

function M.install(on_success)
  local python = WINDOWS and "python" or "python3"
  if vim.fn.executable(python) == 0 then
    return require("fim-lsp.notify").warn("Install Python 3.11 or later first.")
  end
  -- Without -I, a venv.py in the user's project would be imported.
  M.run({ python, "-I", "-c", INSTALL, VENV, BIN .. "python", REPOSITORY }, on_success)
end

return M
