#!lua flags=no-writes,allow-stale,allow-cross-slot-keys
-- Metrics for redis_exporter's --script: the fields of INFO hot, and each board's own. rules.yml gives them labels.

-- A script holds the server, so it searches only this far. On a server with more keys, name your boards.
local NAMED_BOARDS = {}
local MOST_KEYS_SEARCHED = 5000
local MOST_BOARDS = 100

local KEYS_PER_SCAN = 500
local FIELDS = { "counted", "duplicates", "limited", "blocked", "items", "memory", "pending", "warnings" }

local metrics, boards, reported, forbidden, searched = {}, 0, 0, 0, 0

local function add(name, value)
  table.insert(metrics, name)
  table.insert(metrics, string.format("%.0f", value))
end

-- A key is any bytes, and a label must be text.
local function percent_encoded(key)
  return (key:gsub("[^!-$&-~]", function(byte)
    return string.format("%%%02X", byte:byte())
  end))
end

local function report(database, key)
  -- The rule that the exporter recommends for its user allows no HOT.INFO, and no keys.
  if not redis.acl_check_cmd("HOT.INFO", key) then
    forbidden = forbidden + 1
    return
  end
  -- An error has no elements: the key is missing, on another node or not a board.
  local reply, info = redis.pcall("HOT.INFO", key), {}
  for at = 1, #reply, 2 do
    info[reply[at]] = reply[at + 1]
  end
  if info.items then
    info.warnings = #(info.warnings or {})
    for _, field in ipairs(FIELDS) do
      add(string.format("hot_board:%s:%s:%s", field, database, percent_encoded(key)), info[field] or 0)
    end
    reported = reported + 1
  end
end

local function search(database)
  local keys, cursor, seen = NAMED_BOARDS, nil, {}
  while true do
    for _, key in ipairs(keys) do
      if not seen[key] and (keys == NAMED_BOARDS or reported < MOST_BOARDS) then
        seen[key] = true
        report(database, key)
      end
    end
    if cursor == "0" or reported >= math.min(boards, MOST_BOARDS) or searched >= MOST_KEYS_SEARCHED then
      return
    end
    cursor, keys = unpack(redis.call("SCAN", cursor or "0", "TYPE", "hot-board", "COUNT", KEYS_PER_SCAN))
    searched = searched + KEYS_PER_SCAN
  end
end

for name, value in redis.call("INFO", "hot"):gmatch("(hot_[%w_]+):(%d+)\r") do
  add(name, value)
  boards = name == "hot_boards" and tonumber(value) or boards
end
-- A replica has its primary's boards, which would then be counted twice.
if boards > 0 and redis.call("INFO", "replication"):find("role:master") then
  for database in redis.call("INFO", "keyspace"):gmatch("db(%d+):") do
    redis.call("SELECT", database)
    search(database)
  end
  add("hot_boards_unreported", boards - reported)
  add("hot_boards_forbidden", forbidden)
end
return metrics
