-- Which buffers the server sees, and the projects that they belong to.
local changes = require("fim-lsp.changes")
local config = require("fim-lsp.config")
local server = require("fim-lsp.server")
local status = require("fim-lsp.status")

local M = {}

-- Sending more to the server would freeze the editor.
local MAX_BYTES = 10e6

local function is_language_off(buffer)
  local disabled = config.options.settings.disabled_languages
  return type(disabled) == "table" and vim.tbl_contains(disabled, vim.bo[buffer].filetype)
end

--- Why the current buffer gets no suggestions, if it gets none.
function M.refusal()
  if status.paused then
    return "Suggestions are paused. Run :FimLsp toggle"
  elseif vim.b.fim_lsp == false then
    return "b:fim_lsp is false in this buffer."
  elseif vim.bo.buftype ~= "" or not vim.bo.modifiable then
    return "This buffer is not a file that can be edited."
  elseif vim.bo.filetype == "" then
    return "This buffer has no filetype. Set one, as in :set filetype=python"
  elseif vim.api.nvim_buf_get_offset(0, vim.api.nvim_buf_line_count(0)) > MAX_BYTES then
    return "This file is over 10 MB."
  elseif is_language_off(0) then
    return "Suggestions are switched off for this language."
  end
end

--- The file's repository, or else the working directory if that holds it.
local function project_of(buffer)
  local path, folder = vim.api.nvim_buf_get_name(buffer), vim.fn.getcwd()
  local inside = vim.startswith(vim.fs.normalize(path), vim.fs.normalize(folder) .. "/")
  return path ~= "" and vim.fs.root(buffer, ".git") or inside and folder
end

local function add_project(client, buffer)
  local root = project_of(buffer)
  client.workspace_folders = client.workspace_folders or {}
  local folder = root and { uri = vim.uri_from_fname(root), name = root }
  local function is_same(known)
    return known.uri == folder.uri
  end
  if folder and not vim.iter(client.workspace_folders):any(is_same) then
    table.insert(client.workspace_folders, folder)
    local event = { added = { folder }, removed = {} }
    server.call("notify", "workspace/didChangeWorkspaceFolders", { event = event })
  end
end

local function on_attach(client, buffer)
  changes.watch(client, buffer)
  add_project(client, buffer)
end

function M.detach(buffer)
  local client = server.client()
  if client and client.attached_buffers[buffer] then
    vim.lsp.buf_detach_client(buffer, client.id)
  end
end

local reported

--- Keeps switched-off buffers out of other files' prompts. Setting b:fim_lsp raises no event, so
--- this runs before each request.
local function report_switched_off()
  local client, uris = server.client(), {}
  for _, buffer in ipairs(vim.api.nvim_list_bufs()) do
    local off = vim.b[buffer].fim_lsp == false or is_language_off(buffer)
    -- Buffers without a name share one URI, and are never used as context.
    if off and vim.api.nvim_buf_get_name(buffer) ~= "" then
      table.insert(uris, vim.uri_from_bufnr(buffer))
    end
  end
  local report = client and client.initialized and { client.id, uris }
  if report and not vim.deep_equal(report, reported) then
    reported = report
    server.call("notify", "fim/switchedOff", { uris = uris })
  end
end

--- Attaches the current buffer unless it is refused. Returns whether requests can be made for it.
function M.attach()
  changes.flush()
  report_switched_off()
  if M.refusal() then
    return false
  end
  local buffer, client = vim.api.nvim_get_current_buf(), server.client()
  if not client then
    server.start(on_attach)
    vim.b.fim_lsp_opened_as = vim.bo.filetype
    return false
  end
  if vim.b.fim_lsp_opened_as ~= vim.bo.filetype then
    M.detach(buffer)
    vim.b.fim_lsp_opened_as = vim.bo.filetype
  end
  if not client.attached_buffers[buffer] then
    -- Buffers without a name all have one URI, so the server can hold only one of them.
    for other in pairs(client.attached_buffers) do
      if
        vim.api.nvim_buf_is_valid(other) and vim.uri_from_bufnr(other) == vim.uri_from_bufnr(0)
      then
        M.detach(other)
      end
    end
    vim.lsp.buf_attach_client(buffer, client.id)
  end
  return client.initialized == true
end

return M
