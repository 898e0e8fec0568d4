-- Gives one worker its share of a provider's limits, which all workers hold together.
--
-- KEYS: the workers' entries ("singles bulk held seen"), and the provider's state.
-- ARGV: worker, ceiling, singles, bulk, held, throttled, has_synced,
--       requests a minute, requests wanted, tokens a minute, tokens wanted.
-- Returns: slots, slots for bulk work, requests, tokens.
local EXPIRY_MS, REGROUP_MS, CUT_EVERY_MS, CUT, FREE_FOR_SINGLES = 3000, 400, 1000, 0.7, 2

local workers, state, me = KEYS[1], KEYS[2], ARGV[1]
local ceiling, held = tonumber(ARGV[2]), tonumber(ARGV[5])
local time = redis.call('TIME')
local now = time[1] * 1000 + time[2] / 1000
local function stored(name, default)
  return tonumber(redis.call('HGET', state, name)) or default
end

-- A worker that finds the state gone knows that Redis lost it. Others hold slots that are not on
-- record now, so nobody gains any until all have reported again.
if redis.call('EXISTS', state) == 0 and ARGV[7] == '1' then
  redis.call('HSET', state, 'regroup_until', now + REGROUP_MS)
end
local elapsed = math.max(0, now - stored('seen', now)) / 1000

local demands = { { id = me, singles = tonumber(ARGV[3]), bulk = tonumber(ARGV[4]) } }
local held_by_others = 0
local entries = redis.call('HGETALL', workers)
for i = 1, #entries, 2 do
  local singles, bulk, holds, seen = string.match(entries[i + 1], '(%S+) (%S+) (%S+) (%S+)')
  if now - tonumber(seen) > EXPIRY_MS then
    redis.call('HDEL', workers, entries[i])
  elseif entries[i] ~= me then
    table.insert(demands, { id = entries[i], singles = tonumber(singles), bulk = tonumber(bulk) })
    held_by_others = held_by_others + tonumber(holds)
  end
end

local limit = math.min(ceiling, stored('limit', ceiling))
if now - stored('cut_at', 0) > CUT_EVERY_MS then
  if ARGV[6] == '1' then
    limit = math.max(1, math.min(limit, held + held_by_others) * CUT)
    redis.call('HSET', state, 'cut_at', now)
  else
    limit = math.min(ceiling, limit + elapsed * math.max(2, limit / 4))
  end
end
redis.call('HSET', state, 'seen', now)
if limit < ceiling then redis.call('HSET', state, 'limit', limit) else redis.call('HDEL', state, 'limit') end
limit = math.floor(limit)

-- Max-min fair shares. Odd slots go round, second by second, so that no worker starves.
local function divide(pool, want, result)
  for _, each in ipairs(demands) do
    each.want = want(each)
    each.rank = redis.sha1hex(each.id .. time[1])
  end
  table.sort(demands, function(a, b)
    local x, y = math.min(a.want, pool), math.min(b.want, pool)
    return x < y or (x == y and a.rank < b.rank)
  end)
  for i, each in ipairs(demands) do
    each[result] = math.min(each.want, math.ceil(pool / (#demands - i + 1)))
    pool = pool - each[result]
  end
end
local mine = demands[1]
divide(limit - (limit >= 16 and FREE_FOR_SINGLES or 0), function(d) return d.bulk end, 'for_bulk')
divide(limit, function(d) return d.singles + d.for_bulk end, 'slots')

local slots = math.max(0, math.min(mine.slots, limit - held_by_others))
if now < stored('regroup_until', 0) then slots = math.min(slots, held) end
local entry = string.format('%d %d %d %.0f', mine.singles, mine.bulk, math.max(slots, held), now)
redis.call('HSET', workers, me, entry)
redis.call('PEXPIRE', workers, EXPIRY_MS)

-- A bucket holds one second's worth; a worker saves up for a call that needs more.
local function draw(name, per_minute, wanted)
  if per_minute == 0 then return 0 end
  local full = math.max(1, per_minute / 60)
  local level = math.min(full, stored(name, full) + elapsed * per_minute / 60)
  local taken = math.max(0, math.min(wanted, math.floor(level)))
  redis.call('HSET', state, name, level - taken)
  return taken
end
return {
  slots,
  math.min(slots, mine.for_bulk),
  draw('requests', tonumber(ARGV[8]), tonumber(ARGV[9])),
  draw('tokens', tonumber(ARGV[10]), tonumber(ARGV[11])),
}
