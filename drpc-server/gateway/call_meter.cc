#include "drpc-server/gateway/call_meter.h"

#include <algorithm>
#include <utility>

namespace drpc {
namespace {

using std::chrono::nanoseconds;
using std::chrono::system_clock;

constexpr size_t kRecentCalls = 20;
constexpr std::chrono::milliseconds kLongCall(1);

void Count(nanoseconds duration, auto add) {
  add(CallCounts::BucketOf(duration.count()), 1);
  if (duration < kLongCall) return add(CallCounts::kNanoseconds, duration.count());
  add(CallCounts::kMicroseconds, duration / std::chrono::microseconds(1));
}

void Keep(std::vector<CallRecord>& recent, const CallRecord& call) {
  if (recent.size() == kRecentCalls) recent.erase(recent.begin());
  recent.push_back(call);
}

}  // namespace

void CallMeter::Record(const Call& call, const absl::Status& status, trident::Deadline now) {
  if (now >= second_ends_.load(std::memory_order_relaxed)) [[unlikely]] {
    BeginSecond(now);
  }
  const bool timed = call.arrived != trident::kNoDeadline;
  const nanoseconds duration = timed ? now - call.arrived : nanoseconds(0);
  if (status.ok()) [[likely]] {
    Count(duration,
          [this](size_t cell, uint64_t amount) { cells_[cell].fetch_add(amount, std::memory_order_relaxed); });
  } else {
    const std::lock_guard lock(mutex_);
    ++failed_.cells[CallCounts::kFirstCode + static_cast<size_t>(status.code())];
    if (timed) Count(duration, [this](size_t cell, uint64_t amount) { failed_.cells[cell] += amount; });
  }
  if (!status.ok() || duration >= options_.slow_call || options_.every_call) [[unlikely]] {
    Note(call, status, duration);
  }
}

void CallMeter::BeginSecond(trident::Deadline now) {
  const std::lock_guard lock(mutex_);
  if (now < second_ends_.load()) return;
  File();
  const nanoseconds unix_time = system_clock::now().time_since_epoch();
  second_ = unix_time / std::chrono::seconds(1);
  second_ends_ = trident::Clock::now() + (std::chrono::seconds(second_ + 1) - unix_time);
}

void CallMeter::File() {
  const CallCounts now = Sum();
  CallCounts gained;
  std::ranges::transform(now.cells, filed_.cells, gained.cells.begin(), std::minus());
  filed_ = now;
  by_second_.Add(second_, gained);
  by_minute_.Add(second_, gained);
}

void CallMeter::Note(const Call& call, const absl::Status& status, nanoseconds duration) {
  const CallRecord record{system_clock::now(), function_,  std::string(call.deployment), call.trace, duration, status,
                          call.args_bytes,     call.nested};
  if (options_.on_call) options_.on_call(record);
  const std::lock_guard lock(mutex_);
  if (!status.ok()) Keep(recent_.failed, record);
  if (duration >= options_.slow_call) Keep(recent_.slow, record);
}

CallCounts CallMeter::total() const {
  const std::lock_guard lock(mutex_);
  return Sum();
}

CallCounts CallMeter::Sum() const {
  CallCounts counts;
  std::ranges::copy(cells_, counts.cells.begin());
  counts.cells[CallCounts::kFirstCode] = counts.timed();
  return counts += failed_;
}

void CallMeter::AddHistoryTo(CallHistory::Points& points, bool by_minute, int64_t now) {
  const std::lock_guard lock(mutex_);
  File();
  (by_minute ? by_minute_ : by_second_).AddTo(points, now);
}

CallMeter::Recent CallMeter::recent() const {
  const std::lock_guard lock(mutex_);
  return recent_;
}

}  // namespace drpc
