-- Finds something that can run the installer: a Python, or uv, which brings one.
local program = require("fim-lsp.program")

local M = {}

local PYTHONS =
  { "python3", "python", "py", "python3.14", "python3.13", "python3.12", "python3.11" }
local NEW_ENOUGH = "import sys; sys.exit(sys.version_info < (3, 9))"
-- Without the developer tools, this is a stub that opens a dialog.
local APPLE_PYTHON = "/usr/bin/python3"
local PATIENCE_MS = 10000

local function succeeds(...)
  local started, process = pcall(vim.system, { ... }, { cwd = vim.uv.os_homedir() })
  local result = started and process:wait(PATIENCE_MS)
  return result and result.code == 0 and result.signal == 0
end

--- Returns a command that takes Python's arguments, or nil.
function M.command()
  local stub = vim.fn.has("mac") == 1 and not succeeds("/usr/bin/xcode-select", "-p")
  for _, name in ipairs(PYTHONS) do
    for _, python in ipairs(program.find(name)) do
      -- It may be too old, or the Microsoft Store's pointer to its download.
      if not (stub and python == APPLE_PYTHON) and succeeds(python, "-I", "-c", NEW_ENOUGH) then
        return { python }
      end
    end
  end
  local uv = program.find("uv")[1]
  local command = { uv, "run", "--no-project", "--no-config", "--python", ">=3.9" }
  -- Otherwise uv would run the stub to ask for its version.
  vim.list_extend(command, stub and { "--managed-python" } or {})
  return uv and vim.list_extend(command, { "python" })
end

return M
