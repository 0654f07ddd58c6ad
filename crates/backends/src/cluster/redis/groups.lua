-- What `skip.lua` and `take.lua` share.

local function fields(list)
  local named = {}
  for at = 1, #list, 2 do
    named[list[at]] = list[at + 1]
  end
  return named
end

-- What XINFO says of a group, or nil if Redis has lost it.
local function describe_group(events, name)
  if redis.call("EXISTS", events) == 1 then
    for _, listed in ipairs(redis.call("XINFO", "GROUPS", events)) do
      local group = fields(listed)
      if group["name"] == name then
        return group
      end
    end
  end
end

