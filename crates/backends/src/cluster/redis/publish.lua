-- Adds entries and moves the relay's position, both or neither.
local lease, relay, events, live = KEYS[1], KEYS[2], KEYS[3], KEYS[4]
local holder, lease_millis, old_position, new_position, live_millis = unpack(ARGV, 1, 5)

if (redis.call("GET", lease) or holder) ~= holder
  or (redis.call("HGET", relay, "position") or "") ~= old_position then
  return 0
end
redis.call("SET", lease, holder, "PX", lease_millis)

local latest = {}
for at = 6, #ARGV, 4 do
  latest[ARGV[at]] = redis.call("XADD", events, "*",
    "type", ARGV[at + 1], "subject", ARGV[at + 2], "event", ARGV[at + 3], "aggregate", ARGV[at])
end
for aggregate, id in pairs(latest) do
  redis.call("HSET", relay, "latest:" .. aggregate, id)
  -- Wakes the groups that doze until there is an entry for them.
  redis.pcall("XADD", events .. ":" .. aggregate, "MAXLEN", 1, id, "", "")
end
redis.call("HINCRBY", relay, "added", (#ARGV - 5) / 4)
redis.call("HSET", relay, "position", new_position)

-- The relay's lag counts from when it was last up to date, or else from its start.
redis.call(live_millis ~= "0" and "HSET" or "HSETNX", relay, "current", redis.call("TIME")[1])
if live_millis ~= "0" then
  redis.call("HSET", relay, "complete", 1)
  redis.call("SET", live, 1, "PX", live_millis)
end
return 1
