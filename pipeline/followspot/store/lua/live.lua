-- For each of some viewers, what it has missed of its session, or the newest rows if that is no longer known.
--
-- KEYS: all sessions' rows; then for each viewer its session's revisions, rows, outline, files and children.
-- ARGV: the longest resume; the numbers of feed rows, turns, files and children in a snapshot; then
-- for each viewer its session's id, and its cursor's epoch and revision.
-- Gives for each viewer "snapshot" or "update", the new cursor's epoch and revision, the session's
-- row, and then each other row after the first letter of its field. A lone "v" says that the verdict
-- may have changed. A viewer whose session cannot be read gets an error instead, which spares the others.

local sessions, longest = KEYS[1], tonumber(ARGV[1])
local most_rows, most_turns, most_files, most_children = unpack(ARGV, 2, 5)

-- The replication id changes whenever Redis starts, which is when it may have lost its last commits.
local info = redis.pcall('INFO', 'replication')
local epoch = type(info) == 'string' and string.match(info, 'master_replid:(%w%w%w%w%w%w%w%w)') or 'none'

local function missed(revisions, after)
  local fields = redis.call('ZRANGEBYSCORE', revisions, '(' .. after, '+inf', 'LIMIT', 0, longest + 1)
  if #fields > longest then
    return nil
  end
  for _, field in ipairs(fields) do
    -- The empty field says that something was removed. A viewer that has seen nothing has nothing to throw away.
    if field == '' and tonumber(after) > 0 then
      return nil
    end
  end
  return fields
end

local function latest(session, outline, files, children)
  local fields = {}
  local length = redis.call('STRLEN', outline)
  for position = math.max(0, length - most_rows), length - 1 do
    fields[#fields + 1] = 'p' .. position
  end
  local turns = session and cjson.decode(session).counts.turns or 0
  for turn = math.max(1, turns - most_turns + 1), turns do
    fields[#fields + 1] = 't' .. turn
  end
  for _, field in ipairs(redis.call('ZRANGE', files, 0, most_files - 1)) do
    fields[#fields + 1] = field
  end
  for _, child in ipairs(redis.call('ZRANGE', children, -most_children, -1)) do
    fields[#fields + 1] = 'c' .. child
  end
  return fields
end

local function reply_to(viewer)
  local revisions, rows, outline, files, children = unpack(KEYS, 2 + 5 * viewer, 6 + 5 * viewer)
  local id, its_epoch, after = unpack(ARGV, 6 + 3 * viewer, 8 + 3 * viewer)
  local newest = redis.call('ZRANGE', revisions, -1, -1, 'WITHSCORES')[2] or '0'
  local session = redis.call('HGET', sessions, id)
  local fields = its_epoch == epoch and tonumber(after) <= tonumber(newest) and missed(revisions, after)
  local reply = { fields and 'update' or 'snapshot', epoch, string.format('%.0f', newest), session }
  for _, field in ipairs(fields or latest(session, outline, files, children)) do
    local letter = string.sub(field, 1, 1)
    local row
    if letter == 'c' then
      row = redis.call('HGET', sessions, string.sub(field, 2))
    elseif letter == 'v' then
      row = ''
    else
      row = redis.call('HGET', rows, field)
    end
    if row then
      reply[#reply + 1] = letter .. row
    end
  end
  return reply
end

local replies = {}
for viewer = 0, (#KEYS - 1) / 5 - 1 do
  local is_read, reply = pcall(reply_to, viewer)
  replies[viewer + 1] = is_read and reply or { err = type(reply) == 'table' and reply.err or reply }
end
return replies
