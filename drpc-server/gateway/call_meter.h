// What is counted and kept of the calls to one name.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "drpc-server/gateway/call_history.h"
#include "drpc/monitor.h"

namespace drpc {

// Safe to share between threads. It has no timer: the first call to end in a second files the second before.
class CallMeter {
 public:
  struct Call {
    std::string_view deployment;
    trident::Trace trace;
    size_t args_bytes = 0;
    bool nested = false;
    // Not set for a call that is refused, which has no duration.
    trident::Deadline arrived = trident::kNoDeadline;
  };
  // The oldest first.
  struct Recent {
    std::vector<CallRecord> failed;
    std::vector<CallRecord> slow;
  };

  CallMeter(std::string function, MonitorOptions options)
      : function_(std::move(function)), options_(std::move(options)) {}

  // When it is answered.
  void Record(const Call& call, const absl::Status& status, trident::Deadline now);

  CallCounts total() const;
  void AddHistoryTo(CallHistory::Points& points, bool by_minute, int64_t now);
  Recent recent() const;

 private:
  // These two need `mutex_`. The second files what has been counted since the last time.
  CallCounts Sum() const;
  void File();
  void BeginSecond(trident::Deadline now);
  void Note(const Call& call, const absl::Status& status, std::chrono::nanoseconds duration);

  const std::string function_;
  const MonitorOptions options_;
  std::atomic<trident::Deadline> second_ends_;
  // Those of the calls that succeeded. Their number is the sum of the buckets.
  std::array<std::atomic<uint64_t>, CallCounts::kCells> cells_{};

  mutable std::mutex mutex_;  // Guards all below.
  int64_t second_ = 0;
  CallCounts failed_;
  CallCounts filed_;
  CallHistory by_second_{CallHistory::kBySecond};
  CallHistory by_minute_{CallHistory::kByMinute};
  Recent recent_;
};

}  // namespace drpc
