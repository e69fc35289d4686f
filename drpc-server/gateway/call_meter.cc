#include "drpc-server/gateway/call_meter.h"

#include <algorithm>
#include <utility>

namespace drpc {
namespace {

using std::chrono::nanoseconds;
using std::chrono::system_clock;

constexpr size_t kRecentCalls = 20;
constexpr std::chrono::milliseconds kLongCall(1);

void Keep(std::vector<CallRecord>& recent, const CallRecord& call) {
  if (recent.size() == kRecentCalls) recent.erase(recent.begin());
  recent.push_back(call);
}

}  // namespace

void CallMeter::Record(const Call& call, const absl::Status& status) {
  const trident::Deadline now = trident::Clock::now();
  if (now >= second_ends_.load(std::memory_order_relaxed)) [[unlikely]] {
    BeginSecond(now);
  }
  const auto add = [this](size_t cell, uint64_t amount) { cells_[cell].fetch_add(amount, std::memory_order_relaxed); };
  add(CallCounts::kFirstCode + (status.ok() ? 0 : static_cast<size_t>(status.code())), 1);
  nanoseconds duration{0};
  if (call.admitted != trident::kNoDeadline) {
    duration = now - call.admitted;
    add(CallCounts::BucketOf(duration.count()), 1);
    if (duration < kLongCall) {
      add(CallCounts::kNanoseconds, duration.count());
    } else {
      add(CallCounts::kMicroseconds, duration / std::chrono::microseconds(1));
    }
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
  const CallCounts now = total();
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
  CallCounts counts;
  std::ranges::copy(cells_, counts.cells.begin());
  return counts;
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
