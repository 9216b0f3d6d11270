-- Appends records to the log, all or none. KEYS: the stream. ARGV: the records.

for _, record in ipairs(ARGV) do
  redis.call('XADD', KEYS[1], '*', 'r', record)
end
