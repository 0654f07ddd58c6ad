-- Moves a group to the end of the stream, if that passes no entry of the topics that it wants.
-- Answers the id that it is then at, or nil if it has to read.
local events, relay = KEYS[1], KEYS[2]
local group = ARGV[1]

local function fields(list)
  local named = {}
  for at = 1, #list, 2 do
    named[list[at]] = list[at + 1]
  end
  return named
end

local function is_after(id, other)
  local millis, sequence = id:match("(%d+)-(%d+)")
  local other_millis, other_sequence = other:match("(%d+)-(%d+)")
  return (millis == other_millis and sequence - other_sequence or millis - other_millis) > 0
end

if redis.call("EXISTS", events) == 0 then
  return false
end
local stream = fields(redis.call("XINFO", "STREAM", events))
-- Nothing is known of entries that someone other than the relay added.
if stream["entries-added"] ~= tonumber(redis.call("HGET", relay, "added") or 0) then
  return false
end

for _, listed in ipairs(redis.call("XINFO", "GROUPS", events)) do
  local each = fields(listed)
  if each["name"] == group then
    for at = 2, #ARGV do
      local latest = redis.call("HGET", relay, "latest:" .. ARGV[at])
      if latest and is_after(latest, each["last-delivered-id"]) then
        return false
      end
    end
    local last = stream["last-generated-id"]
    redis.call("XGROUP", "SETID", events, group, last, "ENTRIESREAD", stream["entries-added"])
    return last
  end
end
return false
