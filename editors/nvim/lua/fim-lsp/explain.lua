-- "Why no suggestion?", the last prompt and the log.
local server = require("fim-lsp.server")
local status = require("fim-lsp.status")

local M = {}

local NOT_RUNNING = "The server is not running. It starts when you edit a file."

local function show(text)
  vim.cmd("botright new")
  vim.api.nvim_buf_set_lines(0, 0, -1, true, vim.split(text, "\n", { plain = true }))
  vim.cmd("setlocal buftype=nofile bufhidden=wipe noswapfile nomodifiable nomodeline linebreak")
  vim.keymap.set("n", "q", "<Cmd>close<CR>", { buffer = true })
end

local function plugin_reason()
  local report = status.server
  if report.state == "loading" then
    return ("The model is still loading (%s)."):format(report.message)
  end
  return report.state == "failed" and report.message or require("fim-lsp.suggestion").skip_reason
end

function M.why(inform)
  local reason = require("fim-lsp.buffers").refusal() or plugin_reason()
  local function answered(problem, result)
    inform((problem or result).message)
  end
  if reason or not server.call("request", "fim/explain", vim.empty_dict(), answered) then
    inform(reason or NOT_RUNNING)
  end
end

function M.prompt(inform)
  local function answered(problem, result)
    if problem or result.prompt == "" then
      return inform(problem and problem.message or "No prompt has gone to the model yet.")
    end
    show(result.prompt)
  end
  if not server.call("request", "fim/lastPrompt", vim.empty_dict(), answered) then
    inform(NOT_RUNNING)
  end
end

function M.log()
  local path = (vim.lsp.log.get_filename or vim.lsp.get_log_path)()
  local lines = vim.list_extend(
    { "The server's own log is in " .. path, "" },
    require("fim-lsp.notify").history
  )
  show(table.concat(lines, "\n"))
end

return M
