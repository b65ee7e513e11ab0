"""The Lua that makes each step on Redis atomic.

Beside the record `graph:GRAPH:CID`, which Mercury shares, a hash `minigraph:graph:GRAPH:CID` holds what is ours:

    status    JSON                      version   random at each change
    state     as in the status          lease     when the claim lapses, in ms
    expires   as in the status          digest    the SHA-1 of the record that the status is about
    wake      as in the status          n:NAME    a note

The sorted set `minigraph:wakeups` has the keys of records by their `wake`. It is only an index: where the two differ,
the hash is right. The hash `minigraph:presence` has `UNTIL:FIRES_TIMERS` for each process.
"""

OURS = "minigraph:"

_COMMON = f"""
local function ours(key) return '{OURS}' .. key end
local wakeups, presence = ours('wakeups'), ours('presence')
local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)
local function whole(number) return string.format('%.0f', number) end
local function digest_of(record) return record and redis.sha1hex(record) or '' end

-- The state now. `foreign` says that another engine has written or taken the record since our status was made.
local function look(key)
  local status, version, state, lease, expires, digest, wake =
    unpack(redis.call('HMGET', ours(key), 'status', 'version', 'state', 'lease', 'expires', 'digest', 'wake'))
  local record = redis.call('GET', key)
  local seen = {{record = record, digest = digest_of(record), status = status, version = version or '', foreign = 0}}
  if (tonumber(lease) or 0) > now then state = 'running'
  elseif state == 'needs-decision' then -- it stands until a person has spoken
  elseif not record and (tonumber(expires) or math.huge) <= now then state = 'expired'
  elseif seen.digest ~= (digest or '') then
    state, seen.foreign = record and 'waiting' or 'finished', 1
  end
  seen.state = state or ''
  seen.wake = seen.foreign == 0 and tonumber(wake) or false
  seen.may_be_in_doubt = state == 'waiting' and seen.foreign == 0 and expires == ''
  return seen
end

local function told(key, seen, with_record)
  local record = (with_record or seen.foreign == 1) and seen.record
  local left = redis.call('PTTL', key)
  return {{key, seen.state, seen.status, record, seen.version, seen.digest, seen.foreign, left, seen.wake}}
end

-- A full Redis refuses a script's first write if that takes memory, but none after it. So a script that begins with
-- a deletion may go on, which lets the workflows that exist run to their end.
local function go_on_if_full()
  local probe = ours('probe')
  local full = redis.pcall('SET', probe, '').err ~= nil
  redis.call('DEL', probe)
  return full and 1 or 0
end

local function set_wake(key, wake)
  if wake == '' then
    redis.call('ZREM', wakeups, key)
    redis.call('HDEL', ours(key), 'wake')
  else
    redis.call('ZADD', wakeups, wake, key)
    redis.call('HSET', ours(key), 'wake', wake)
  end
end

local function add_notes(key, first)
  for at = first, #ARGV, 2 do redis.call('HSET', ours(key), 'n:' .. ARGV[at], ARGV[at + 1]) end
end
"""

READ = _COMMON + "return {now, told(KEYS[1], look(KEYS[1]), true)}"
FIELDS = "return redis.call('HGETALL', KEYS[2])"

# ARGV: the state, version and digest that were seen; the new version, status and state; the lease; the time to wake.
CLAIM = (
    _COMMON
    + """
local key, seen = KEYS[1], look(KEYS[1])
if seen.state ~= ARGV[1] or seen.version ~= ARGV[2] or seen.digest ~= ARGV[3] then return false end
local full = 0
if seen.state == 'waiting' or seen.state == 'needs-decision' then
  full = go_on_if_full()
else
  redis.call('HSET', ours(key), 'version', ARGV[4]) -- a full Redis refuses a new workflow here, before it has acted
  redis.call('DEL', ours(key))
end
redis.call('HSET', ours(key), 'version', ARGV[4], 'status', ARGV[5], 'state', ARGV[6], 'lease', whole(now + ARGV[7]),
  'expires', '', 'digest', seen.digest)
set_wake(key, ARGV[8])
redis.call('PERSIST', ours(key))
redis.call('PERSIST', key)
return {now, full, redis.call('HGETALL', ours(key))}
"""
)

# ARGV: the version held, the lease, then names and notes.
RENEW = (
    _COMMON
    + """
if redis.call('HGET', ours(KEYS[1]), 'version') ~= ARGV[1] then return 0 end
go_on_if_full()
redis.call('HSET', ours(KEYS[1]), 'lease', whole(now + ARGV[2]))
add_notes(KEYS[1], 3)
return 1
"""
)

# ARGV: the version and digest held; the new version, status, state, expiry and time to forget; keep, set or delete;
# the record to set; the time to wake; then names and notes.
CLOSE = (
    _COMMON
    + """
local key = KEYS[1]
if redis.call('HGET', ours(key), 'version') ~= ARGV[1] then return 'claim-lost' end
go_on_if_full()
local digest = digest_of(redis.call('GET', key))
if digest ~= ARGV[2] then
  redis.call('HSET', ours(key), 'version', ARGV[3], 'lease', 0)
  return 'record-changed'
end
if ARGV[8] == 'set' then
  redis.call('SET', key, ARGV[9])
  digest = digest_of(ARGV[9])
elseif ARGV[8] == 'delete' then
  redis.call('DEL', key)
  digest = ''
end
if ARGV[6] ~= '' then redis.call('PEXPIREAT', key, ARGV[6]) end
redis.call('DEL', ours(key))
set_wake(key, ARGV[10])
if ARGV[4] ~= '' then
  redis.call('HSET', ours(key), 'version', ARGV[3], 'status', ARGV[4], 'state', ARGV[5], 'expires', ARGV[6],
    'digest', digest)
  add_notes(key, 11)
  if ARGV[7] ~= '' then redis.call('PEXPIREAT', ours(key), ARGV[7]) end
end
return 'closed'
"""
)

# ARGV: the most to give. Gives the time and the workflows. Entries that are out of date go, a thousand at a time.
DUE = (
    _COMMON
    + """
local found, held, dropped = {}, 0, 0
while #found < tonumber(ARGV[1]) and dropped < 1000 do
  local keys = redis.call('ZRANGEBYSCORE', wakeups, '-inf', whole(now), 'LIMIT', #found + held, ARGV[1] - #found)
  if #keys == 0 then break end
  for _, key in ipairs(keys) do
    local readable, seen = pcall(look, key)
    if not (readable and seen.wake) then
      dropped = dropped + redis.call('ZREM', wakeups, key)
    elseif seen.state == 'running' or seen.wake > now then
      held = held + 1
    else
      found[#found + 1] = told(key, seen, false)
    end
  end
end
return {now, found}
"""
)

# ARGV: the time to wake that was seen.
CLEAR_WAKEUP = _COMMON + "if redis.call('HGET', KEYS[2], 'wake') == ARGV[1] then set_wake(KEYS[1], '') end"

# ARGV: the process, 1 if it fires timers, and for how long it is present.
ANNOUNCE = (
    _COMMON
    + """
redis.call('HDEL', presence, ARGV[1])
if tonumber(ARGV[3]) > 0 then
  go_on_if_full()
  redis.call('HSET', presence, ARGV[1], whole(now + ARGV[3]) .. ':' .. ARGV[2])
end
"""
)

PRESENT = (
    _COMMON
    + """
local fields, found = redis.call('HGETALL', presence), {}
for at = 1, #fields, 2 do
  local last, fires_timers = fields[at + 1]:match('(%d+):(%d)')
  if tonumber(last) > now then
    found[#found + 1] = {fields[at], tonumber(fires_timers)}
  else
    redis.call('HDEL', presence, fields[at])
  end
end
return found
"""
)

# ARGV: SCAN's cursor, how many of that step's keys are done, the pattern, the state or '', the most to give,
# and the cid or ''. Gives the time, where to go on in the same terms, and the workflows.
SCAN = (
    _COMMON
    + f"""
local step = redis.call('SCAN', ARGV[1], 'MATCH', ARGV[3], 'COUNT', 1000)
local found, names = {{}}, step[2]
for at = ARGV[2] + 1, #names do
  local key = names[at]
  if key:sub(1, {len(OURS)}) == '{OURS}' then -- one that has a record is met under the record's key
    key = key:sub({len(OURS) + 1})
    if redis.call('EXISTS', key) == 1 then key = '' end
  end
  if ARGV[6] ~= '' and not (key .. ':'):find(':' .. ARGV[6] .. ':', 1, true) then key = '' end -- a longer cid
  local readable, seen = false, nil
  if key:sub(1, 6) == 'graph:' then readable, seen = pcall(look, key) end -- another program's key may be of any type
  if readable and seen.state ~= '' and (ARGV[4] == '' or ARGV[4] == seen.state
      or (ARGV[4] == 'needs-decision' and seen.may_be_in_doubt)) then
    if #found == tonumber(ARGV[5]) then return {{now, ARGV[1], at - 1, found}} end
    found[#found + 1] = told(key, seen, false)
  end
end
return {{now, step[1] ~= '0' and step[1], 0, found}}
"""
)
