#include "drpc-server/gateway/admission.h"

#include "absl/strings/str_cat.h"
#include "drpc-server/gateway/failure.h"

namespace drpc {

namespace {

size_t MostOf(size_t limit) { return limit - limit / 4; }

// A call that is alone always fits, or no retry could help it.
bool Fits(size_t held, size_t bytes, size_t limit) { return held == 0 || held + bytes <= limit; }

}  // namespace

absl::Status Admission::Enter(Share& share, size_t bytes, bool nested) {
  size_t calls = calls_.load(std::memory_order_relaxed);
  do {
    if (nested ? calls == kDraining : calls >= kDraining) {
      return ShuttingDown();
    }
    if (!nested && calls >= max_calls_) {
      return Fail(Failure::kQueueFull,
                  absl::StrCat("the queue is full: ", max_calls_, " calls are waiting or running (max-queued-calls)"));
    }
  } while (!calls_.compare_exchange_weak(calls, calls + 1));

  const size_t held = bytes_.fetch_add(bytes, std::memory_order_relaxed);
  const size_t own_calls = share.calls.fetch_add(1, std::memory_order_relaxed);
  const size_t own_bytes = share.bytes.fetch_add(bytes, std::memory_order_relaxed);
  if (nested) return absl::OkStatus();
  std::string full;
  if (!Fits(held, bytes, max_bytes_)) {
    full = absl::StrCat("the arguments of its calls would pass ", max_bytes_, " bytes (max-queued-bytes)");
  } else if (own_calls >= MostOf(max_calls_)) {
    full = absl::StrCat("this function has ", MostOf(max_calls_), " calls in it (3/4 of max-queued-calls)");
  } else if (!Fits(own_bytes, bytes, MostOf(max_bytes_))) {
    full =
        absl::StrCat("this function's arguments would pass ", MostOf(max_bytes_), " bytes (3/4 of max-queued-bytes)");
  } else {
    return absl::OkStatus();
  }
  Leave(share, bytes);
  return Fail(Failure::kQueueFull, "the queue is full: " + full);
}

void Admission::Leave(Share& share, size_t bytes) {
  share.calls.fetch_sub(1, std::memory_order_relaxed);
  share.bytes.fetch_sub(bytes, std::memory_order_relaxed);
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
