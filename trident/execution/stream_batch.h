// What a run has, and reports, when it is one batch of a stream.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <vector>

#include "trident/call.h"
#include "trident/sink.h"
#include "trident/source.h"

namespace trident {

class Transaction;

inline constexpr int64_t kNever = std::numeric_limits<int64_t>::max();

struct StreamBatch {
  // Null for a batch of no rows.
  SourceBatch* rows = nullptr;
  // As the plan lists them; each has begun the batch. One that is null is passed over.
  std::vector<StreamSink*> sinks;
  uint64_t id = 0;
  // Epoch milliseconds: now, and when the stream last had rows.
  int64_t now = 0;
  int64_t idle_since = 0;
  // It runs only so that windows can close, and is no batch to an aggregate.
  bool tick = false;
  // No rows will follow.
  bool last = false;
  // How many rows that cannot be read may be set aside.
  uint64_t may_skip = 0;
  // What an error says of one more, if it says anything.
  std::optional<uint64_t> skip_limit;
  // For a stream whose partitions run apart and share their windows: its own, and whether that has nothing waiting.
  size_t partition = 0;
  size_t partitions = 1;
  bool caught_up = false;

  // Called before any step.
  std::function<void(Cancel)> started;
  // Called in place of the commit of a call, if all steps have succeeded. It may block and throw.
  std::function<void(Transaction&)> commit;

  std::atomic<uint64_t> read = 0;
  std::atomic<uint64_t> written = 0;
  std::atomic<uint64_t> filtered = 0;
  std::atomic<uint64_t> late = 0;
  std::vector<BadRow> bad;
  // When a window will be due, if no rows come first.
  int64_t wake_at = kNever;
  std::optional<int64_t> watermark;
};

}  // namespace trident
