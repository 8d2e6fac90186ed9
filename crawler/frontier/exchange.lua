-- One worker's turn, as Backend.exchange describes it. ARGV: the crawl's key prefix, the Ask, the Changes, PRIORITIES.
--
-- pass            hash   the pass and its counters
-- seen:SHARD      set    64-bit integers; with the shard, a 78-bit fingerprint of each piece of work
-- queue:N:HOST    list   "attempts deaths payload", for each priority N
-- hosts           hash   host -> its state, packed
-- ready           zset   hosts with work and a free slot -> when the next request may start
-- later           zset   "priority attempts deaths host payload" -> when it is due
-- held:WORKER     hash   payload -> "fetching priority attempts deaths host"
-- failed          hash   payload -> "priority host cause"
-- workers         zset   worker -> when its leases run out; with the hashes serials and rates, and the set supplying
local prefix, ask, changes, priorities = ARGV[1], cjson.decode(ARGV[2]), cjson.decode(ARGV[3]), tonumber(ARGV[4])
local call = redis.call
local pass = call('HMGET', prefix .. 'pass', 'id', 'finished', 'capped', 'queued', 'leased', 'done', 'amount', 'hosts')
if pass[1] ~= ask.pass_id then return false end
local is_finished, is_capped = pass[2] ~= false, pass[3] == '1' or ask.is_capping
local queued, leased, done, amount, active = pass[4] + 0, pass[5] + 0, pass[6] + 0, pass[7] + 0, pass[8] + 0
local clock = call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)
local mine = prefix .. 'held:' .. ask.worker

-- A host's state is read once and written once in a turn. Its last fields count the work queued at each priority.
local BUSY, NEXT, DELAY, LIMIT, QUEUED = 1, 2, 3, 4, 5
local hosts, was_active = {}, {}

local function first_priority(state)
  for priority = 0, priorities - 1 do
    if (state[QUEUED + priority] or 0) > 0 then return priority end
  end
end

local function activity(state)
  return (state[BUSY] > 0 or first_priority(state)) and 1 or 0
end

local function host_state(host)
  if not hosts[host] then
    local packed = call('HGET', prefix .. 'hosts', host)
    local state = packed and cmsgpack.unpack(packed) or {0, 0, 0, 0}
    for priority = 0, priorities - 1 do state[QUEUED + priority] = state[QUEUED + priority] or 0 end
    hosts[host], was_active[host] = state, activity(state)
  end
  return hosts[host]
end

local function has_slot(state)
  return state[BUSY] < (state[LIMIT] > 0 and state[LIMIT] or ask.concurrency)
end

local function save_hosts()
  for host, state in pairs(hosts) do
    call('HSET', prefix .. 'hosts', host, cmsgpack.pack(state))
    if first_priority(state) and has_slot(state) then
      call('ZADD', prefix .. 'ready', state[NEXT], host)
    else
      call('ZREM', prefix .. 'ready', host)
    end
    active = active + activity(state) - was_active[host]
  end
  hosts = {}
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
  local fetching, priority, attempts, deaths, host = string.match(lease, '^(%d) (%d) (%d+) (%d+) (.*)$')
  if fetching == '1' then host_state(host)[BUSY] = host_state(host)[BUSY] - 1 end
  return priority, attempts, deaths, host
end

local function requeue(held, payload, delay, more_attempts, more_deaths)
  local priority, attempts, deaths, host = end_lease(held, payload)
  if not priority then return end
  queued = queued + 1
  local tries = (attempts + more_attempts) .. ' ' .. (deaths + more_deaths) .. ' '
  if delay > 0 then
    call('ZADD', prefix .. 'later', now + math.ceil(delay * 1000), priority .. ' ' .. tries .. host .. ' ' .. payload)
  else
    push('LPUSH', host, priority, tries .. payload)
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

local function apply_changes()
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
  for _, again in ipairs(changes.again) do requeue(mine, again[1], again[2], again[3], 0) end
  for _, payload in ipairs(changes.fetched) do
    local rest, host = string.match(call('HGET', mine, payload) or '', '^1( %d %d+ %d+ (.*))$')
    if rest then
      call('HSET', mine, payload, '0' .. rest)
      host_state(host)[BUSY] = host_state(host)[BUSY] - 1
    end
  end
  for _, pace in ipairs(changes.paces) do
    local state = host_state(pace[1])
    if pace[2] >= 0 then state[DELAY] = pace[2] end
    if pace[3] >= 0 then state[LIMIT] = pace[3] end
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

local function lease_one(host)
  local state, is_polite = host_state(host), host ~= '' and not is_capped
  local priority = first_priority(state)
  if not priority or is_polite and (state[NEXT] > now or not has_slot(state)) then return end
  local item = call('LPOP', prefix .. 'queue:' .. priority .. ':' .. host)
  local attempts, deaths, payload = string.match(item, '^(%d+) (%d+) (.*)$')
  state[QUEUED + priority] = state[QUEUED + priority] - 1
  if is_polite then
    state[BUSY], state[NEXT] = state[BUSY] + 1, now + math.ceil(math.max(ask.delay, state[DELAY]) * 1000)
  end
  call('HSET', mine, payload, (is_polite and '1 ' or '0 ') .. priority .. ' ' .. attempts .. ' ' .. deaths .. ' ' .. host)
  queued, leased = queued - 1, leased + 1
  return {payload, host, tonumber(attempts), tonumber(deaths)}
end

-- Hosts take turns, the longest waiting first.
local function lease(want, horizon)
  local leases, turn = {}, call('ZRANGEBYSCORE', prefix .. 'ready', '-inf', horizon, 'LIMIT', 0, want)
  while #turn > 0 do
    local next_turn = {}
    for _, host in ipairs(turn) do
      if #leases == want then return leases end
      local entry = lease_one(host)
      if entry then leases[#leases + 1], next_turn[#next_turn + 1] = entry, host end
    end
    turn = next_turn
  end
  return leases
end

local function time_until_first(name)
  local first = call('ZRANGE', prefix .. name, 0, 0, 'WITHSCORES')[2]
  return first and (first - now) / 1000 or 60
end

local reply = {leases = {}, wait = 60}
local has_gap = (call('HGET', prefix .. 'serials', ask.worker) or 0) + 1 ~= ask.serial
if not is_finished then
  apply_changes()
  if has_gap then reply.held = call('HKEYS', mine) end
  call('ZADD', prefix .. 'workers', now + math.ceil(ask.lease_seconds * 1000), ask.worker)
  call('HSET', prefix .. 'serials', ask.worker, ask.serial)
  call('HSET', prefix .. 'rates', ask.worker, ask.rate)
  call((ask.is_supplying or has_gap) and 'SADD' or 'SREM', prefix .. 'supplying', ask.worker)
  for _, silent in ipairs(call('ZRANGEBYSCORE', prefix .. 'workers', '-inf', '(' .. now)) do dismiss(silent, 1) end
  if ask.is_leaving then dismiss(ask.worker, 0) end

  is_capped = is_capped or ask.cap > 0 and amount >= ask.cap
  local want, horizon = ask.want, is_capped and '+inf' or now
  if ask.cap > 0 and not is_capped then want = math.min(want, ask.cap - amount - leased) end
  if want > 0 then
    queue_what_is_due(horizon)
    save_hosts()
    reply.leases = lease(want, horizon)
  end
  save_hosts()
  if #reply.leases < want then reply.wait = math.min(time_until_first('ready'), time_until_first('later')) end

  call('HSET', prefix .. 'pass', 'capped', is_capped and 1 or 0,
    'queued', queued, 'leased', leased, 'done', done, 'amount', amount, 'hosts', active)
  if queued + leased == 0 and not ask.is_leaving and call('SCARD', prefix .. 'supplying') == 0 then
    is_finished = true
    call('HSET', prefix .. 'pass', 'finished', now)
    call('DEL', prefix .. 'workers', prefix .. 'rates', prefix .. 'serials')
  end
end
reply.news = call('LRANGE', prefix .. 'news', reply.held and 0 or ask.news_read, -1)
reply.queued, reply.leased, reply.amount, reply.hosts = queued, leased, amount, active
reply.workers, reply.is_capped, reply.is_finished = call('ZCARD', prefix .. 'workers'), is_capped, is_finished
return cjson.encode(reply)
