-- A source for nvim-cmp.
local Source = {}

function Source.get_position_encoding_kind()
  return "utf-8"
end

function Source.complete(_, params, callback)
  require("fim-lsp.menu").complete(params.offset - 1, function(items)
    callback({ items = items, isIncomplete = true })
  end)
end

return Source
