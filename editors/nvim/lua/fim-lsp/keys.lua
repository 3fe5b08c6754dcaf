-- Keys are mapped only while ghost text shows, so the user's mappings work at all other times.
local M = {}

local DESCRIPTION = "fim-lsp"
-- The buffer where they are mapped, and what each key's mapping was before.
local buffer, originals = nil, {}

local function mapping_of(key)
  return vim.fn.maparg(key, "i", false, true)
end

local function restore()
  for key, before in pairs(originals) do
    if mapping_of(key).desc == DESCRIPTION then
      vim.keymap.del("i", key, { buffer = buffer })
      if before.buffer == 1 then
        vim.fn.mapset("i", false, before)
      end
    end
  end
end

function M.unmap()
  if buffer and vim.api.nvim_buf_is_valid(buffer) then
    vim.api.nvim_buf_call(buffer, restore)
  end
  buffer, originals = nil, {}
end

local function belongs_to(plugin, mapping)
  return mapping and vim.startswith(mapping.desc or "", plugin) and package.loaded[plugin]
end

local function press(key, action)
  local before = originals[key]
  local blink, cmp = belongs_to("blink.cmp", before), belongs_to("cmp", before)
  -- blink.cmp maps Tab even where its menu has no use for it, and then returns keys to type.
  if blink and blink.is_menu_visible() and (before.callback() or "") == "" then
    return
  end
  if cmp and cmp.visible() or not require("fim-lsp")[action]() then
    M.unmap()
    -- Another plugin may have kept this as its fallback; remapping would then loop for ever.
    local mode = before and "im" or "in"
    vim.api.nvim_feedkeys(vim.keycode(key), mode, false)
  end
end

function M.map()
  if buffer == vim.api.nvim_get_current_buf() then
    return
  end
  M.unmap()
  buffer = vim.api.nvim_get_current_buf()
  for action, key in pairs(require("fim-lsp.config").options.keys) do
    if action ~= "trigger" and not originals[key] then
      originals[key] = mapping_of(key)
      vim.keymap.set("i", key, function()
        press(key, action)
      end, { buffer = buffer, desc = DESCRIPTION })
    end
  end
end

return M
