-- The steps that begin, reopen and remove a pass. ARGV: the crawl's key prefix, the step, PRIORITIES, SHARDS, and the
-- step's own arguments. exchange.lua lists the keys.
local prefix, step, priorities, shards = ARGV[1], ARGV[2], tonumber(ARGV[3]), tonumber(ARGV[4])
local call = redis.call
local clock = call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)

local function clear()
  if call('EXISTS', prefix .. 'pass') == 0 then return 0 end
  for shard = 0, shards - 1 do call('UNLINK', prefix .. string.format('seen:%04x', shard)) end
  for _, host in ipairs(call('HKEYS', prefix .. 'hosts')) do
    for priority = 0, priorities - 1 do call('UNLINK', prefix .. 'queue:' .. priority .. ':' .. host) end
  end
  for _, worker in ipairs(call('ZRANGE', prefix .. 'workers', 0, -1)) do call('UNLINK', prefix .. 'held:' .. worker) end
  for name in string.gmatch('pass hosts ready later failed workers serials rates supplying news notes', '%a+') do
    call('UNLINK', prefix .. name)
  end
  return 1
end

if step == 'begin' then
  local name, replacing, id, fixed, format, worker, lease_seconds = unpack(ARGV, 5)
  if (call('HGET', prefix .. 'pass', 'id') or '') ~= replacing then return 0 end
  clear()
  call('HSET', prefix .. 'pass', 'id', id, 'fixed', fixed, 'format', format, 'started', now,
    'queued', 0, 'leased', 0, 'done', 0, 'amount', 0)
  call('ZADD', prefix .. 'workers', now + math.ceil(lease_seconds * 1000), worker)
  call('SADD', prefix .. 'supplying', worker)
  return call('SADD', KEYS[1], name)
elseif step == 'requeue_failed' then
  local failed = call('HGETALL', prefix .. 'failed')
  for at = 1, #failed, 2 do
    local priority, host = string.match(failed[at + 1], '^(%d) (%S*)')
    call('ZADD', prefix .. 'later', 0, priority .. ' 0 0 ' .. host .. ' ' .. failed[at])
  end
  if #failed > 0 then
    call('UNLINK', prefix .. 'failed')
    call('HINCRBY', prefix .. 'pass', 'queued', #failed / 2)
    call('HDEL', prefix .. 'pass', 'finished')
  end
  return #failed / 2
elseif step == 'forget' then
  call('SREM', KEYS[1], ARGV[5])
  return clear()
end
