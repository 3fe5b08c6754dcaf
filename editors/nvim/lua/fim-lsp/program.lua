-- Finds programs, and never in the working directory, where Windows looks first.
local M = {}

local WINDOWS = vim.fn.has("win32") == 1
-- A desktop session often leaves the folders of pipx, uv and Homebrew off PATH.
local USUAL_FOLDERS = vim.list_extend(
  { vim.fs.normalize("~/.local/bin") },
  vim.fn.has("mac") == 1 and { "/opt/homebrew/bin", "/usr/local/bin" } or {}
)

M.VENV = vim.fn.stdpath("data") .. "/fim-lsp/venv"
M.OWN = M.VENV .. (WINDOWS and "/Scripts/fim-lsp.exe" or "/bin/fim-lsp")

--- The path with the extension that vim.system() needs on Windows, if it can be run.
local function executable(path)
  local found = vim.fn.exepath(path)
  -- exepath() does not see the Microsoft Store's programs, which can be run but not read.
  if found == "" and WINDOWS and vim.uv.fs_access(path .. ".exe", "X") then
    return path .. ".exe"
  end
  return found ~= "" and found or nil
end

local function is_absolute(folder)
  return folder:find(WINDOWS and "^%a:[/\\]" or "^/") or WINDOWS and folder:find("^[/\\][/\\]")
end

--- Every program of this name: on PATH, in the folder `then_in`, and in the usual folders.
function M.find(name, then_in)
  local folders = {}
  for folder in vim.gsplit(vim.env.PATH or "", WINDOWS and ";" or ":") do
    -- Windows allows quotes around a folder.
    table.insert(folders, folder:match('^"(.*)"$') or folder)
  end
  vim.list_extend(vim.list_extend(folders, { then_in }), USUAL_FOLDERS)
  local function in_folder(folder)
    return executable(folder .. "/" .. name)
  end
  return vim.iter(folders):filter(is_absolute):map(in_folder):totable()
end

--- Returns the server's command line with these arguments, or nil and a message for the user.
function M.command(...)
  local chosen = require("fim-lsp.config").options.cmd
  local name = chosen and (chosen[1] or "") or "fim-lsp"
  local paths = name:find("[/\\]") and { executable(name) } or M.find(name, vim.fs.dirname(M.OWN))
  if paths[1] then
    return vim.list_extend(vim.list_extend({ paths[1] }, chosen or {}, 2), { ... })
  elseif chosen then
    return nil, ("Cannot run %s. Correct the cmd option."):format(name)
  end
  return nil, "The server is not installed. Run :FimLsp install"
end

--- Whether the server is the one that `:FimLsp install` puts in place, or will be.
function M.is_own()
  local command = M.command()
  if not command then
    return not require("fim-lsp.config").options.cmd
  end
  return vim.fs.normalize(command[1]) == vim.fs.normalize(M.OWN)
end

return M
