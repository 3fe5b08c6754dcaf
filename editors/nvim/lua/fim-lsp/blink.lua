-- A source for blink.cmp.
local Source = {}

function Source.new()
  return setmetatable({}, { __index = Source })
end

function Source.get_completions(_, context, callback)
  local word_start = math.min(context.bounds.start_col - 1, context.cursor[2])
  require("fim-lsp.menu").complete(word_start, function(items)
    callback({ items = items, is_incomplete_forward = true, is_incomplete_backward = true })
  end)
end

return Source
