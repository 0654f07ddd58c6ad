-- Moves a group to the end of the stream, if that passes no entry of the topics that it wants.
-- Answers the id that it is then at, or nil if it has to read.
local events, relay = KEYS[1], KEYS[2]
local name = ARGV[1]

local function is_after(id, other)
  local millis, sequence = id:match("(%d+)-(%d+)")
  local other_millis, other_sequence = other:match("(%d+)-(%d+)")
  return (millis == other_millis and sequence - other_sequence or millis - other_millis) > 0
end

local group = describe_group(events, name)
if not group then
  return false
end
local stream = fields(redis.call("XINFO", "STREAM", events))
-- Nothing is known of entries that someone other than the relay added.
if stream["entries-added"] ~= tonumber(redis.call("HGET", relay, "added") or 0) then
  return false
end

for at = 2, #ARGV do
  local latest = redis.call("HGET", relay, "latest:" .. ARGV[at])
  if latest and is_after(latest, group["last-delivered-id"]) then
    return false
  end
end
local last = stream["last-generated-id"]
redis.call("XGROUP", "SETID", events, name, last, "ENTRIESREAD", stream["entries-added"])
return last
