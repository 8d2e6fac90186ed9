-- The two steps of a worker's turn, as Backend.exchange describes them. ARGV: the crawl's key prefix, the step,
-- PRIORITIES, the Ask, and the Changes to report or the Claims to grant.
--
-- pass            hash   the pass and its counters
-- seen:SHARD      set    64-bit integers; with the shard, a 78-bit fingerprint of each piece of work
-- queue:N:HOST    list   "attempts deaths payload", for each priority N
-- hosts           hash   host -> its state, packed
-- ready           zset   hosts with work -> when the next request may start
-- later           zset   "priority attempts deaths host payload" -> when it is due
-- held:WORKER     hash   payload -> "state priority attempts deaths host"; the state is 1 fetching, 0 held, 2 vouched
-- failed          hash   payload -> "priority host cause"
-- workers         zset   worker -> when its leases run out; with the hashes serials and rates, and the set supplying
local prefix, step, priorities, ask = ARGV[1], ARGV[2], tonumber(ARGV[3]), cjson.decode(ARGV[4])
local call = redis.call
local pass = call('HMGET', prefix .. 'pass', 'id', 'finished', 'capped', 'queued', 'leased', 'done', 'amount')
if pass[1] ~= ask.pass_id then return false end
local is_finished, is_capped = pass[2] ~= false, pass[3] == '1' or ask.is_capping
local queued, leased, done, amount = pass[4] + 0, pass[5] + 0, pass[6] + 0, pass[7] + 0
local clock = call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)
local mine = prefix .. 'held:' .. ask.worker

-- A host's state is read once and written once in a step. Its last fields count the work queued at each priority.
local BUSY, NEXT, DELAY, LIMIT, QUEUED = 1, 2, 3, 4, 5
local hosts = {}

local function first_priority(state)
  for priority = 0, priorities - 1 do
    if (state[QUEUED + priority] or 0) > 0 then return priority end
  end
end

local function host_state(host)
  if not hosts[host] then
    local packed = call('HGET', prefix .. 'hosts', host)
    local state = packed and cmsgpack.unpack(packed) or {0, 0, 0, 0}
    for priority = 0, priorities - 1 do state[QUEUED + priority] = state[QUEUED + priority] or 0 end
    hosts[host] = state
  end
  return hosts[host]
end

local function save()
  for host, state in pairs(hosts) do
    call('HSET', prefix .. 'hosts', host, cmsgpack.pack(state))
    if first_priority(state) then
      call('ZADD', prefix .. 'ready', state[NEXT], host)
    else
      call('ZREM', prefix .. 'ready', host)
    end
  end
  call('HSET', prefix .. 'pass', 'capped', is_capped and 1 or 0,
    'queued', queued, 'leased', leased, 'done', done, 'amount', amount)
end

local function push(side, host, priority, item)
  local state = host_state(host)
  call(side, prefix .. 'queue:' .. priority .. ':' .. host, item)
  state[QUEUED + priority] = state[QUEUED + priority] + 1
end

local function end_lease(held, payload)
  local lease = call('HGET', held, payload)
  if not lease then return end
  call('HDEL', held, payload)
  leased = leased - 1
  local state, priority, attempts, deaths, host = string.match(lease, '^(%d) (%d) (%d+) (%d+) (.*)$')
  if state == '1' then host_state(host)[BUSY] = host_state(host)[BUSY] - 1 end
  return priority, attempts, deaths, host, state == '2'
end

local function requeue(held, payload, delay, more_attempts, more_deaths, is_last)
  local priority, attempts, deaths, host, is_vouched = end_lease(held, payload)
  if not priority then return end
  queued = queued + 1
  local tries = (attempts + more_attempts) .. ' ' .. (is_vouched and 0 or deaths + more_deaths) .. ' '
  if is_last then priority = priorities - 1 end
  if delay > 0 then
    call('ZADD', prefix .. 'later', now + math.ceil(delay * 1000), priority .. ' ' .. tries .. host .. ' ' .. payload)
  else
    push(is_last and 'RPUSH' or 'LPUSH', host, priority, tries .. payload)
  end
end

local function dismiss(worker, deaths)
  local held = prefix .. 'held:' .. worker
  for _, payload in ipairs(call('HKEYS', held)) do requeue(held, payload, 0, 0, deaths) end
  call('ZREM', prefix .. 'workers', worker)
  call('HDEL', prefix .. 'serials', worker)
  call('HDEL', prefix .. 'rates', worker)
  call('SREM', prefix .. 'supplying', worker)
end

local function apply(changes)
  for _, work in ipairs(changes.add) do
    if call('SADD', prefix .. 'seen:' .. string.sub(work[1], 1, 4), string.sub(work[1], 5)) == 1 then
      push('RPUSH', work[2], work[3], '0 0 ' .. work[4])
      queued = queued + 1
    end
  end
  for _, ack in ipairs(changes.done) do
    if end_lease(mine, ack[1]) then done, amount = done + ack[2], amount + ack[3] end
  end
  for _, failure in ipairs(changes.failed) do
    local priority, _, _, host = end_lease(mine, failure[1])
    if priority then call('HSET', prefix .. 'failed', failure[1], priority .. ' ' .. host .. ' ' .. failure[2]) end
  end
  for _, again in ipairs(changes.again) do requeue(mine, again[1], again[2], again[3], 0, again[4]) end
  for _, payload in ipairs(changes.fetched) do
    local rest, host = string.match(call('HGET', mine, payload) or '', '^1( %d %d+ %d+ (.*))$')
    if rest then
      call('HSET', mine, payload, '0' .. rest)
      host_state(host)[BUSY] = host_state(host)[BUSY] - 1
    end
  end
  for _, payload in ipairs(changes.vouched) do
    local rest = string.match(call('HGET', mine, payload) or '', '^0(.*)$')
    if rest then call('HSET', mine, payload, '2' .. rest) end
  end
  for _, pace in ipairs(changes.paces) do
    local state = host_state(pace[1])
    if pace[2] >= 0 then state[DELAY] = pace[2] end
    if pace[3] >= 0 then state[LIMIT] = pace[3] end
    if pace[4] < 0 then state[NEXT] = 0 end
    if pace[4] > 0 then state[NEXT] = math.max(state[NEXT], now + math.ceil(pace[4] * 1000)) end
  end
  for _, news in ipairs(changes.news) do call('RPUSH', prefix .. 'news', news) end
end

local function queue_what_is_due(horizon)
  for _, item in ipairs(call('ZRANGEBYSCORE', prefix .. 'later', '-inf', horizon, 'LIMIT', 0, 1000)) do
    local priority, tries, host, payload = string.match(item, '^(%d) (%d+ %d+ )(%S*) (.*)$')
    call('ZREM', prefix .. 'later', item)
    push('LPUSH', host, priority, tries .. payload)
  end
end

local function list_waiting(reply)
  reply.hosts, reply.waiting = call('ZCARD', prefix .. 'ready'), {}
  for at, host in ipairs(call('ZRANGE', prefix .. 'ready', 0, ask.hosts - 1)) do
    local state = host_state(host)
    reply.waiting[at] = {host, (state[NEXT] - now) / 1000, state[BUSY], state[DELAY], state[LIMIT]}
  end
  local next_due = call('ZRANGE', prefix .. 'later', 0, 0, 'WITHSCORES')[2]
  if next_due then reply.has_later, reply.wait = true, (next_due - now) / 1000 end
end

local function report(changes)
  local reply = {}
  if not is_finished then
    apply(changes)
    local has_gap = (call('HGET', prefix .. 'serials', ask.worker) or 0) + 1 ~= ask.serial
    if has_gap then reply.held = call('HKEYS', mine) end
    call('ZADD', prefix .. 'workers', now + math.ceil(ask.lease_seconds * 1000), ask.worker)
    call('HSET', prefix .. 'serials', ask.worker, ask.serial)
    call('HSET', prefix .. 'rates', ask.worker, ask.rate)
    call((ask.is_supplying or has_gap) and 'SADD' or 'SREM', prefix .. 'supplying', ask.worker)
    for _, silent in ipairs(call('ZRANGEBYSCORE', prefix .. 'workers', '-inf', '(' .. now)) do dismiss(silent, 1) end
    if ask.is_leaving then dismiss(ask.worker, 0) end
    is_capped = is_capped or ask.cap > 0 and amount >= ask.cap
    if ask.want > 0 then queue_what_is_due(is_capped and '+inf' or now) end
    save()
    if ask.want > 0 then list_waiting(reply) else reply.hosts = call('ZCARD', prefix .. 'ready') end
    if queued + leased == 0 and not ask.is_leaving and call('SCARD', prefix .. 'supplying') == 0 then
      is_finished = true
      call('HSET', prefix .. 'pass', 'finished', now)
      call('DEL', prefix .. 'workers', prefix .. 'rates', prefix .. 'serials')
    end
  end
  reply.news = call('LRANGE', prefix .. 'news', reply.held and 0 or ask.news_read, -1)
  reply.queued, reply.leased, reply.amount = queued, leased, amount
  reply.workers, reply.is_capped, reply.is_finished = call('ZCARD', prefix .. 'workers'), is_capped, is_finished
  return reply
end

-- Another worker may have taken the host's turn since the report, so each lease is checked again.
local function lease_one(host, concurrency, delay)
  local state = host_state(host)
  local priority, occupies = first_priority(state), concurrency > 0
  if not priority or occupies and (state[NEXT] > now or state[BUSY] >= concurrency) then return end
  local item = call('LPOP', prefix .. 'queue:' .. priority .. ':' .. host)
  local attempts, deaths, payload = string.match(item, '^(%d+) (%d+) (.*)$')
  state[QUEUED + priority] = state[QUEUED + priority] - 1
  state[NEXT] = math.max(state[NEXT], now + math.ceil(delay * 1000))
  if occupies then state[BUSY] = state[BUSY] + 1 end
  call('HSET', mine, payload, table.concat({occupies and 1 or 0, priority, attempts, deaths, host}, ' '))
  queued, leased = queued - 1, leased + 1
  return {payload, host, tonumber(attempts), tonumber(deaths)}
end

local function grant(claims)
  local leases, most = {}, ask.want
  if not call('ZSCORE', prefix .. 'workers', ask.worker) then return leases end -- dismissed since its report
  if ask.cap > 0 and not is_capped then most = math.min(most, ask.cap - amount - leased) end
  for _, claim in ipairs(claims) do
    for _ = 1, math.min(claim[2], most - #leases) do
      local entry = lease_one(claim[1], claim[3], claim[4])
      if not entry then break end
      leases[#leases + 1] = entry
    end
  end
  save()
  return leases
end

return cjson.encode((step == 'report' and report or grant)(cjson.decode(ARGV[5])))
