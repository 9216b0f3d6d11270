-- The bytes that each session takes. KEYS: the beginnings of a session's keys. ARGV: session ids.

local sizes = {}
for number, id in ipairs(ARGV) do
  local size = 0
  for _, beginning in ipairs(KEYS) do
    size = size + (redis.call('MEMORY', 'USAGE', beginning .. id, 'SAMPLES', 200) or 0)
  end
  sizes[number] = size
end
return sizes
