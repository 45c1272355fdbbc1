-- A viewer's page from stock types. It asks for a batch of candidates in each call, and joins its JSON by hand.
local ranking, prices, sellers, data, seen, liked = unpack(KEYS)
local count, most_price, most_each = tonumber(ARGV[1]), tonumber(ARGV[2]), tonumber(ARGV[3])
local page, taken, found, start, batch = {}, {}, 0, 0, 52
while found < count do
  local items = redis.call('ZREVRANGE', ranking, start, start + batch - 1)
  if #items == 0 then break end
  local price, cheap, passed = redis.call('HMGET', prices, unpack(items)), {}, 0
  for at = 1, #items do
    if tonumber(price[at]) < most_price then
      passed = passed + 1
      cheap[passed] = items[at]
    end
  end
  if passed > 0 then
    local was_seen = redis.call('SMISMEMBER', seen, unpack(cheap))
    local seller = redis.call('HMGET', sellers, unpack(cheap))
    for at = 1, passed do
      local so_far = taken[seller[at]] or 0
      if was_seen[at] == 0 and so_far < most_each then
        taken[seller[at]], found = so_far + 1, found + 1
        page[found] = cheap[at]
        if found == count then break end
      end
    end
  end
  start, batch = start + batch, 16
end
if found == 0 then return '[]' end
local json = redis.call('HMGET', data, unpack(page))
local score = redis.call('ZMSCORE', ranking, unpack(page))
local like = redis.call('SMISMEMBER', liked, unpack(page))
for at = 1, found do
  page[at] = '{"item":"' .. page[at] .. '","score":' .. score[at] .. ',"data":' .. json[at]
    .. (like[at] == 1 and ',"mine":{"like":1,"view":0}}' or ',"mine":{"like":0,"view":0}}')
end
return '[' .. table.concat(page, ',') .. ']'
