-- Removes reports from the inbox of a session that is not in Redis. If it has come back, its worker removes them.
--
-- KEYS: the inbox, the partitions, the awaited sessions. ARGV: the session's id, then the reports.

if redis.call('HEXISTS', KEYS[2], ARGV[1]) == 0 then
  for at = 2, #ARGV do
    redis.call('LREM', KEYS[1], 1, ARGV[at])
  end
  if redis.call('EXISTS', KEYS[1]) == 0 then
    redis.call('SREM', KEYS[3], ARGV[1])
  end
end
