-- Shows a model's download in a corner, since the default status line does not.
local notify = require("fim-lsp.notify")

local M = {}

local window

local function close()
  if window and vim.api.nvim_win_is_valid(window) then
    vim.api.nvim_win_close(window, true)
  end
end

local function draw(report)
  local percent = (report.percent or 0) > 0 and (": %d%%"):format(report.percent) or ""
  local text = (" %s%s (:FimLsp cancel) "):format(report.message, percent)
  local buffer = vim.api.nvim_create_buf(false, true)
  vim.bo[buffer].bufhidden = "wipe"
  vim.api.nvim_buf_set_lines(buffer, 0, -1, true, { vim.fn.strtrans(text) })
  window = vim.api.nvim_open_win(buffer, false, {
    relative = "editor",
    anchor = "SE",
    row = vim.o.lines - vim.o.cmdheight - 1,
    col = vim.o.columns,
    width = vim.fn.strdisplaywidth(text),
    height = 1,
    style = "minimal",
    border = "none",
    focusable = false,
    noautocmd = true,
  })
end

local downloaded = false

--- Takes each state of the server.
function M.follow(report)
  -- No window can open or close while the command-line window is open.
  if pcall(close) and report.cancellable then
    pcall(draw, report)
  end
  if downloaded and report.state == "ready" then
    notify.tell(report.model.name .. " is ready. Type, and it suggests.")
  end
  downloaded = report.state == "loading" and (downloaded or report.cancellable)
end

function M.cancel()
  if not require("fim-lsp.status").server.cancellable then
    return notify.inform("No model is being downloaded.")
  end
  require("fim-lsp.server").call("request", "fim/cancelDownload", nil, function() end)
end

return M
