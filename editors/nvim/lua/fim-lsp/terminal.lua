-- A terminal window that shows a command's output. The command itself gets pipes: Neovim would
-- kill a terminal's job before it has cleaned up, and cannot start the Microsoft Store's Python.
local M = {}

local CTRL_C = "\3"

--- CTRL-C, or closing the window, calls `on_cancel`.
function M.open(name, on_cancel)
  vim.cmd("stopinsert | botright 15new")
  local buffer, window = vim.api.nvim_get_current_buf(), vim.api.nvim_get_current_win()
  local channel = vim.api.nvim_open_term(buffer, {
    on_input = function(_, _, _, keys)
      if keys:find(CTRL_C, 1, true) then
        vim.schedule(on_cancel)
      end
    end,
  })
  -- The window of an earlier run may still have the name.
  pcall(vim.api.nvim_buf_set_name, buffer, "fim-lsp://" .. name)
  vim.cmd("setlocal bufhidden=wipe noswapfile nonumber norelativenumber | normal! G")
  vim.keymap.set("n", "<C-c>", on_cancel, { buffer = buffer })
  vim.keymap.set("n", "q", "<Cmd>quit<CR>", { buffer = buffer })
  vim.api.nvim_create_autocmd("BufWipeout", { buffer = buffer, callback = on_cancel })

  local terminal = {}

  function terminal.write(text)
    if vim.api.nvim_buf_is_valid(buffer) then
      vim.api.nvim_chan_send(channel, (text:gsub("\r?\n", "\r\n")))
    end
  end

  function terminal.has_focus()
    return vim.api.nvim_get_current_win() == window and vim.api.nvim_get_current_buf() == buffer
  end

  function terminal.close()
    if vim.api.nvim_buf_is_valid(buffer) then
      vim.api.nvim_buf_delete(buffer, { force = true })
    end
  end

  return terminal
end

return M
