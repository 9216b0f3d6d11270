-- Fields of many hashes, as one list. KEYS: the hashes. ARGV: for each, a count and then that many fields.

local values, at = {}, 1
for _, key in ipairs(KEYS) do
  local last = at + tonumber(ARGV[at])
  for field = at + 1, last do
    values[#values + 1] = redis.call('HGET', key, ARGV[field])
  end
  at = last + 1
end
return values
