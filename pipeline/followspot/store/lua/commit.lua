-- Applies a batch's commands and moves its partition's cursor, or does nothing.
--
-- KEYS: the cursors, the revision counter.
-- ARGV: the partition, the cursor that the worker read, the new cursor, and the commands, as a MessagePack
-- list of lists. "TOUCH key member..." gives members of a sorted set this commit's revision.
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

for _, command in ipairs(cmsgpack.unpack(ARGV[4])) do
  if command[1] == 'TOUCH' then
    local scored = {}
    for member = 3, #command do
      scored[#scored + 1] = revision
      scored[#scored + 1] = command[member]
    end
    redis.call('ZADD', command[2], unpack(scored))
  elseif command[1] == 'FLAG' then
    local unread, awaited, partitions, inbox, session = unpack(command, 2)
    local has_reports = redis.call('EXISTS', inbox) == 1
    local partition = has_reports and redis.call('HGET', partitions, session)
    redis.call(has_reports and not partition and 'SADD' or 'SREM', awaited, session)
    if partition then
      redis.call('HSET', unread, session, partition)
    else
      redis.call('HDEL', unread, session)
    end
  else
    redis.call(unpack(command))
  end
end

redis.call('SET', KEYS[2], revision)
redis.call('HSET', KEYS[1], ARGV[1], ARGV[3])
return 1
