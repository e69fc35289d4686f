// What the store runs inside Redis. Each script follows kPrelude, and answers {held, wanted, version, stamp}. Stamps
// and tokens stay strings, as Lua's numbers are too short for them.
#pragma once

#include <string_view>

namespace trident::redis {

// KEYS: the head, the lease, its queue, and when each in the queue last asked.
// ARGV: the token, the lease's time, and how long an asker is heeded and keeps its place.
inline constexpr std::string_view kPrelude = R"lua(
local head, lease, queue, asked = unpack(KEYS, 1, 4)
local token, time, asker_time, place_time = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3]), tonumber(ARGV[4])
local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)
local holder, ends = unpack(redis.call('HMGET', lease, 'token', 'ends'))

local function first_asker()
  for _, asker in ipairs(redis.call('ZRANGE', queue, 0, -1)) do
    local silence = now - (redis.call('HGET', asked, asker) or 0)
    if silence <= asker_time then return asker end
    if silence > place_time then
      redis.call('ZREM', queue, asker)
      redis.call('HDEL', asked, asker)
    end
  end
end

local function keep()
  if time == 0 then return redis.call('DEL', lease) end
  clock = redis.call('TIME')
  redis.call('HSET', lease, 'token', token, 'ends', clock[1] * 1000 + math.floor(clock[2] / 1000) + time)
end

local function answer(held)
  local version, stamp = unpack(redis.call('HMGET', head, 'version', 'stamp'))
  return {held and 1 or 0, first_asker() and 1 or 0, version or '0', stamp or '0'}
end
)lua";

// ARGV: then whether to queue.
inline constexpr std::string_view kTake = R"lua(
if holder == token or ((not holder or tonumber(ends) <= now) and (first_asker() or token) == token) then
  keep()
  redis.call('ZREM', queue, token)
  redis.call('HDEL', asked, token)
  return answer(true)
end
if ARGV[5] == '1' then
  redis.call('ZADD', queue, 'NX', now, token)
  redis.call('HSET', asked, token, now)
end
return answer(false)
)lua";

inline constexpr std::string_view kKeep = R"lua(
if holder == token then keep() end
return answer(holder == token)
)lua";

// KEYS: then the writers' last stamps and their times, the undos and their times, and each table.
// ARGV: then the writer, the version and stamp before, the stamp, the undo, how long undos and stamps are kept, and the
// format; and for each table whether it is cleared, the number of words to set and to delete, and those words.
inline constexpr std::string_view kCommit = R"lua(
local stamps, stamp_times, undos, undo_times = unpack(KEYS, 5, 8)
local writer, version, stamp_before, stamp, undo, undo_time, writer_time, format = unpack(ARGV, 5, 12)
if redis.call('HGET', stamps, writer) == stamp then return answer(true) end
local stored = redis.call('HMGET', head, 'version', 'stamp')
if holder ~= token or (stored[1] or '0') ~= version or (stored[2] or '0') ~= stamp_before then return answer(false) end

local function remember(values, times, name, value, kept)
  for _, old in ipairs(redis.call('ZRANGEBYSCORE', times, '-inf', now - kept)) do
    redis.call('HDEL', values, old)
    redis.call('ZREM', times, old)
  end
  redis.call('HSET', values, name, value)
  redis.call('ZADD', times, now, name)
end

-- Redis refuses a script for want of memory only at its first write, and only if that adds something.
redis.call('HSET', head, 'stamp', stamp, 'format', format)
version = redis.call('HINCRBY', head, 'version', 1)
local at = 13
for table = 9, #KEYS do
  if ARGV[at] == '1' then redis.call('UNLINK', KEYS[table]) end
  local counts = {tonumber(ARGV[at + 1]), tonumber(ARGV[at + 2])}
  at = at + 3
  for kind, command in ipairs({'HSET', 'HDEL'}) do
    local last = at + counts[kind] - 1
    for first = at, last, 2000 do redis.call(command, KEYS[table], unpack(ARGV, first, math.min(first + 1999, last))) end
    at = last + 1
  end
end
remember(stamps, stamp_times, writer, stamp, writer_time)
remember(undos, undo_times, string.format('%d', version), undo, undo_time)
redis.call('PEXPIRE', undos, undo_time)
redis.call('PEXPIRE', undo_times, undo_time)
keep()
return answer(true)
)lua";

}  // namespace trident::redis
