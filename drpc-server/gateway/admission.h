// Counts the calls that are under way, and refuses those that would be too many.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <mutex>

#include "absl/status/status.h"
#include "drpc/limits.h"

namespace drpc {

// Safe to share between threads, and takes no lock until it drains.
class Admission {
 public:
  // The part of the queue that one function holds. It may not pass three quarters, which leaves room for the others.
  struct Share {
    std::atomic<size_t> calls = 0;
    std::atomic<size_t> bytes = 0;
  };

  explicit Admission(const Limits& limits) : max_calls_(limits.max_queued_calls), max_bytes_(limits.max_queued_bytes) {}

  // A `nested` call is counted but not refused, as the call that makes it was admitted and the engine limits it.
  absl::Status Enter(Share& share, size_t bytes, bool nested);
  void Leave(Share& share, size_t bytes);

  // Refuses new calls from now on, and waits for the others to leave.
  void Drain();

  bool draining() const { return calls_.load() >= kDraining; }
  size_t calls() const { return calls_.load() & ~kDraining; }

 private:
  // Shares a word with the count, so that exactly one thread sees the last call leave.
  static constexpr size_t kDraining = size_t{1} << 63;

  size_t max_calls_;
  size_t max_bytes_;
  std::atomic<size_t> calls_ = 0;
  std::atomic<size_t> bytes_ = 0;

  std::mutex mutex_;
  std::condition_variable emptied_;
  bool drained_ = false;
};

}  // namespace drpc
