#include "drpc-server/gateway/admission.h"

#include "absl/strings/str_cat.h"
#include "drpc-server/gateway/failure.h"

namespace drpc {

absl::Status Admission::Enter(size_t bytes, bool nested) {
  size_t calls = calls_.load(std::memory_order_relaxed);
  do {
    if (nested ? calls == kDraining : calls >= kDraining) {
      return Fail(Failure::kShuttingDown, "the server is shutting down");
    }
    if (!nested && calls >= max_calls_) {
      return Fail(Failure::kQueueFull,
                  absl::StrCat("the queue is full: ", max_calls_, " calls are waiting or running (max-queued-calls)"));
    }
  } while (!calls_.compare_exchange_weak(calls, calls + 1));

  // A call that is alone always fits, or no retry could help it.
  const size_t held = bytes_.fetch_add(bytes, std::memory_order_relaxed);
  if (nested || held == 0 || held + bytes <= max_bytes_) return absl::OkStatus();
  const size_t limit = max_bytes_;
  Leave(bytes);
  return Fail(Failure::kQueueFull, absl::StrCat("the queue is full: the arguments of its calls would pass ", limit,
                                                " bytes (max-queued-bytes)"));
}

void Admission::Leave(size_t bytes) {
  bytes_.fetch_sub(bytes, std::memory_order_relaxed);
  if (calls_.fetch_sub(1) != kDraining + 1) return;
  const std::lock_guard lock(mutex_);
  drained_ = true;
  emptied_.notify_all();
}

void Admission::Drain() {
  std::unique_lock lock(mutex_);
  if (calls_.fetch_or(kDraining) == 0) drained_ = true;
  emptied_.wait(lock, [this] { return drained_; });
}

}  // namespace drpc
