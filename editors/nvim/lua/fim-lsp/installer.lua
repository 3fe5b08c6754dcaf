-- Runs the project's installer, from the repository that the plugin came in.
local config = require("fim-lsp.config")
local notify = require("fim-lsp.notify")
local program = require("fim-lsp.program")

local M = {}

local REPOSITORY = vim.fn.fnamemodify(debug.getinfo(1, "S").source:sub(2), ":p:h:h:h:h:h")
-- This file holds the digest of the source that was installed.
local RECEIPT = program.VENV .. "/installed"
-- After a cancel, the installer stops its tools and deletes what it has made.
local CLEANUP_MS = 15000

local running = false

--- Changes when an update of the plugin brings another server.
local function source_digest()
  local names = { "pyproject.toml", "requirements.lock", "models/catalog.toml" }
  for name in vim.fs.dir(REPOSITORY .. "/fim_lsp", { depth = math.huge }) do
    if vim.endswith(name, ".py") then
      table.insert(names, "fim_lsp/" .. name)
    end
  end
  table.sort(names)
  local texts = vim.tbl_map(function(name)
    local file = io.open(REPOSITORY .. "/" .. name)
    if not file then
      return name
    end
    local text = file:read("*a")
    file:close()
    return name .. text
  end, names)
  return vim.fn.sha256(table.concat(texts))
end

function M.is_outdated()
  if not (program.command() and program.is_own()) then
    return false
  end
  return vim.fn.filereadable(RECEIPT) == 0 or vim.fn.readfile(RECEIPT)[1] ~= source_digest()
end

--- The old server runs on during an update, except on Windows, where it would hold its files.
function M.blocks_server()
  return running and program.is_own() and (vim.fn.has("win32") == 1 or not program.command())
end

local function command_line(python)
  local releases = config.options.releases
  -- -I keeps other modules out. It also ignores PYTHONIOENCODING, and Windows would then write in
  -- its ANSI code page.
  vim.list_extend(python, { "-I", "-X", "utf8", REPOSITORY .. "/install.py" })
  vim.list_extend(python, { "--into", program.VENV, "--watch-stdin" })
  return vim.list_extend(python, releases and { "--releases", releases } or {})
end

local function last_line(text)
  return vim.trim(text):match("[^\n]*$")
end

--- Calls `on_end` with the terminal window, and with the installer's last sentence on success.
function M.run(on_end)
  if running then
    return notify.inform("The installer is still at work.")
  end
  local python = require("fim-lsp.python").command()
  if not python then
    return notify.inform("Neither Python 3.9 or later nor uv was found. Install one of them first.")
  end
  local digest, output = source_digest(), { stdout = "", stderr = "" }
  local process, cancelled, ended

  local function cancel()
    if not (cancelled or ended) then
      cancelled = true
      -- Windows has no signal that lets a program clean up, so it is asked by the end of its input.
      process:write(nil)
      vim.defer_fn(function()
        return ended or process:kill("sigkill")
      end, CLEANUP_MS)
    end
  end

  local terminal = require("fim-lsp.terminal").open("install", cancel)
  terminal.write("Installing the server. CTRL-C, or closing this window, cancels.\n")

  local function show(stream)
    return vim.schedule_wrap(function(_, text)
      output[stream] = output[stream] .. (text or "")
      terminal.write(text or "")
    end)
  end

  local function exited(result)
    running, ended = false, true
    if result.code == 0 and result.signal == 0 then
      vim.fn.writefile({ digest }, RECEIPT)
      return on_end(terminal, last_line(output.stdout))
    end
    local reason = last_line("The installer stopped, and gave no reason.\n" .. output.stderr)
    notify.warn(cancelled and "The install is cancelled." or reason)
    on_end(terminal)
  end

  process = vim.system(command_line(python), {
    -- uv would take the Python of a .venv in the user's project.
    cwd = vim.uv.os_homedir(),
    stdin = true,
    stdout = show("stdout"),
    stderr = show("stderr"),
  }, vim.schedule_wrap(exited))
  running = true
  if M.blocks_server() then
    require("fim-lsp.server").restart(false)
  end
end

return M
