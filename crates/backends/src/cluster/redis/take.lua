-- Does what XREADGROUP would, for a consumer that has the next entries already: makes those that
-- it wants pending, and moves the group past them all. Answers 0 if they are no longer the next.
local events = KEYS[1]
local name, consumer, previous, last, count = unpack(ARGV, 1, 5)

local group = describe_group(events, name)
if not group or group["last-delivered-id"] ~= previous
  or #redis.call("XRANGE", events, last, last) == 0 then
  return 0
end

if #ARGV > 5 then
  local claim = { "XCLAIM", events, name, consumer, 0, unpack(ARGV, 6) }
  table.insert(claim, "FORCE")
  table.insert(claim, "JUSTID")
  redis.call(unpack(claim))
end
-- Redis works out the group's lag from this, and -1 says that it is not known.
local read = group["entries-read"] and group["entries-read"] + count or -1
redis.call("XGROUP", "SETID", events, name, last, "ENTRIESREAD", read)
return 1
