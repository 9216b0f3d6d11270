-- Applies a batch's commands and moves its partition's cursor, or does nothing.
--
-- KEYS: the cursors, the revision counter.
-- ARGV: the partition, the cursor that the worker read, the new cursor, then each command as its
-- length and its words. "TOUCH key member..." gives members of a sorted set this commit's revision.
-- "FLAG unread awaited partitions inbox session" lists a session whose inbox holds something: as unread
-- if it is in Redis, and else as awaited. It takes any other off both lists.
--
-- Redis does not roll a script back, so the only check comes before the first write.

if (redis.call('HGET', KEYS[1], ARGV[1]) or '') ~= ARGV[2] then
  return 0
end

-- Revisions follow the clock, so that none is used twice even if the store is emptied.
local now = redis.call('TIME')
local last = tonumber(redis.call('GET', KEYS[2]) or 0)
local revision = string.format('%.0f', math.max(last + 1, now[1] * 1000000 + now[2]))

local at = 4
while at <= #ARGV do
  local first, final = at + 1, at + tonumber(ARGV[at])
  if ARGV[first] == 'TOUCH' then
    local scored = {}
    for member = first + 2, final do
      scored[#scored + 1] = revision
      scored[#scored + 1] = ARGV[member]
    end
    redis.call('ZADD', ARGV[first + 1], unpack(scored))
  elseif ARGV[first] == 'FLAG' then
    local unread, awaited, partitions, inbox, session = unpack(ARGV, first + 1, final)
    local has_reports = redis.call('EXISTS', inbox) == 1
    local partition = has_reports and redis.call('HGET', partitions, session)
    redis.call(has_reports and not partition and 'SADD' or 'SREM', awaited, session)
    if partition then
      redis.call('HSET', unread, session, partition)
    else
      redis.call('HDEL', unread, session)
    end
  else
    redis.call(unpack(ARGV, first, final))
  end
  at = final + 1
end

redis.call('SET', KEYS[2], revision)
redis.call('HSET', KEYS[1], ARGV[1], ARGV[3])
return 1
