-- Plugin managers load only a repository's root; the plugin is in editors/nvim.
local root = vim.fn.fnamemodify(debug.getinfo(1, "S").source:sub(2), ":p:h:h")
vim.opt.runtimepath:append(root .. "/editors/nvim")
return dofile(root .. "/editors/nvim/lua/fim-lsp/init.lua")
