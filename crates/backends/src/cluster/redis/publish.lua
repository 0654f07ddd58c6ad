-- Adds entries and moves the relay's position, both or neither. Answers the id of the entry before
-- them and then theirs, in one line, or nil if the lease or the position is not the caller's.
local lease, relay, events, live = KEYS[1], KEYS[2], KEYS[3], KEYS[4]
local holder, lease_millis, old_position, new_position, live_millis = unpack(ARGV, 1, 5)

if (redis.call("GET", lease) or holder) ~= holder
  or (redis.call("HGET", relay, "position") or "") ~= old_position then
  return false
end
redis.call("SET", lease, holder, "PX", lease_millis)

local previous = redis.call("XREVRANGE", events, "+", "-", "COUNT", 1)[1]
local ids, latest = { previous and previous[1] or "0-0" }, {}
for at = 6, #ARGV, 5 do
  local aggregate, name, subject, event, is_change = unpack(ARGV, at, at + 4)
  latest[aggregate] = redis.call("XADD", events, "*",
    "type", name, "subject", subject, "event", event, "aggregate", aggregate)
  table.insert(ids, latest[aggregate])
  if is_change == "1" then
    latest[aggregate .. ":changes"] = latest[aggregate]
  end
end
for topic, id in pairs(latest) do
  redis.call("HSET", relay, "latest:" .. topic, id)
  -- Wakes the groups that doze until there is an entry for them.
  redis.pcall("XADD", events .. ":" .. topic, "MAXLEN", 1, id, "", "")
end
redis.call("HINCRBY", relay, "added", (#ARGV - 5) / 5)
redis.call("HSET", relay, "position", new_position)

-- The relay's lag counts from when it was last up to date, or else from its start.
redis.call(live_millis ~= "0" and "HSET" or "HSETNX", relay, "current", redis.call("TIME")[1])
if live_millis ~= "0" then
  redis.call("HSET", relay, "complete", 1)
  redis.call("SET", live, 1, "PX", live_millis)
end
return table.concat(ids, " ")
