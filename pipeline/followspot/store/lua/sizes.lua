-- The bytes that each session takes. KEYS: the beginnings of a session's keys. ARGV: session ids.

local SAMPLES, ENTRY_BYTES = 200, 64

-- For managed servers, which often refuse MEMORY.
local function estimate(key)
  local kind = redis.call('TYPE', key).ok
  if kind == 'string' then
    return redis.call('STRLEN', key)
  elseif kind == 'zset' then
    return redis.call('ZCARD', key) * ENTRY_BYTES
  elseif kind ~= 'hash' then
    return 0
  end
  local fields, bytes = redis.call('HRANDFIELD', key, SAMPLES), 0
  for _, field in ipairs(fields) do
    bytes = bytes + ENTRY_BYTES + #field + redis.call('HSTRLEN', key, field)
  end
  return bytes * redis.call('HLEN', key) / #fields
end

local function size_of(key)
  local size = redis.pcall('MEMORY', 'USAGE', key, 'SAMPLES', SAMPLES) or 0
  return type(size) == 'number' and size or estimate(key)
end

local sizes = {}
for number, id in ipairs(ARGV) do
  sizes[number] = 0
  for _, beginning in ipairs(KEYS) do
    sizes[number] = sizes[number] + size_of(beginning .. id)
  end
end
return sizes
