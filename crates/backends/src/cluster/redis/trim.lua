-- Trims, unless a group has joined since the caller looked: that one still needs every entry.
local events = KEYS[1]
local groups, oldest_needed, limit = tonumber(ARGV[1]), ARGV[2], ARGV[3]

if #redis.call("XINFO", "GROUPS", events) == groups then
  redis.call("XTRIM", events, "MINID", "~", oldest_needed, "LIMIT", limit)
end
