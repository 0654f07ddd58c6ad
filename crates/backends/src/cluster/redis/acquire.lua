-- Takes or renews the relay's lease. Answers the relay's position, or nil if another holds it.
local lease, relay = KEYS[1], KEYS[2]
local holder, millis = ARGV[1], ARGV[2]

if (redis.call("GET", lease) or holder) ~= holder then
  return false
end
redis.call("SET", lease, holder, "PX", millis)
return redis.call("HGET", relay, "position") or ""
