-- What a viewer of one session has missed, or its newest rows if that is no longer known.
--
-- KEYS: all sessions' rows; then the session's revisions, rows, outline, files and children.
-- ARGV: the session's id; the cursor's epoch and revision; the longest resume; the numbers of feed
-- rows, turns, files and children in a snapshot.
-- Gives "snapshot" or "update", the new cursor's epoch and revision, the session's row, and then
-- each other row after the first letter of its field.

local sessions, revisions, rows, outline, files, children = unpack(KEYS)
local id, after, longest = ARGV[1], tonumber(ARGV[3]), tonumber(ARGV[4])

-- The replication id changes whenever Redis starts, which is when it may have lost its last commits.
local info = redis.pcall('INFO', 'replication')
local epoch = type(info) == 'string' and string.match(info, 'master_replid:(%w%w%w%w%w%w%w%w)') or 'none'
local newest = redis.call('ZRANGE', revisions, -1, -1, 'WITHSCORES')[2] or '0'
local session = redis.call('HGET', sessions, id)

local function missed()
  if ARGV[2] ~= epoch or after > tonumber(newest) then
    return nil
  end
  local fields = redis.call('ZRANGEBYSCORE', revisions, '(' .. ARGV[3], '+inf', 'LIMIT', 0, longest + 1)
  local reload = tonumber(redis.call('ZSCORE', revisions, '') or 0)
  -- A viewer that has seen nothing has nothing to throw away.
  if #fields > longest or (after > 0 and reload > after) then
    return nil
  end
  return fields
end

local function latest()
  local fields = {}
  local length = redis.call('STRLEN', outline)
  for position = math.max(0, length - ARGV[5]), length - 1 do
    fields[#fields + 1] = 'p' .. position
  end
  local turns = session and cjson.decode(session).counts.turns or 0
  for turn = math.max(1, turns - ARGV[6] + 1), turns do
    fields[#fields + 1] = 't' .. turn
  end
  for _, field in ipairs(redis.call('ZRANGE', files, 0, ARGV[7] - 1)) do
    fields[#fields + 1] = field
  end
  for _, child in ipairs(redis.call('ZRANGE', children, -ARGV[8], -1)) do
    fields[#fields + 1] = 'c' .. child
  end
  return fields
end

local fields = missed()
local reply = { fields and 'update' or 'snapshot', epoch, string.format('%.0f', newest), session }
for _, field in ipairs(fields or latest()) do
  local letter = string.sub(field, 1, 1)
  local row
  if letter == 'c' then
    row = redis.call('HGET', sessions, string.sub(field, 2))
  else
    row = redis.call('HGET', rows, field)
  end
  if row then
    reply[#reply + 1] = letter .. row
  end
end
return reply
