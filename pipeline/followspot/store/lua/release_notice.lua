-- Notes that a destination no longer needs a notice, and deletes the notice if no other does.
--
-- KEYS: the notices, the destinations that need this one. ARGV: its id, the destination.
-- A notice that an earlier release stored has no such set, and stays until its session is deleted.

if redis.call('SREM', KEYS[2], ARGV[2]) == 1 and redis.call('EXISTS', KEYS[2]) == 0 then
  redis.call('HDEL', KEYS[1], ARGV[1])
end
