-- Makes sure that a group exists. A new one starts at the first entry, and if entries are
-- already gone, the relay's position is taken away so that it publishes everything again.
local events, relay = KEYS[1], KEYS[2]
local group = ARGV[1]
local a_minute = 60000

local created = redis.pcall("XGROUP", "CREATE", events, group, "0", "MKSTREAM")
if created.err and not created.err:find("BUSYGROUP") then
  return created
end
if not created.err and tonumber(redis.call("HGET", relay, "added") or 0) > redis.call("XLEN", events) then
  redis.call("HDEL", relay, "position", "complete")
end

-- Deleting a consumer drops its pending entries, so only those with none may go.
for _, consumer in ipairs(redis.call("XINFO", "CONSUMERS", events, group)) do
  local name, pending, idle = consumer[2], consumer[4], consumer[6]
  if pending == 0 and idle > a_minute then
    redis.call("XGROUP", "DELCONSUMER", events, group, name)
  end
end
