// A call between its admission and the end of its work.
#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include "drpc-server/gateway/admission.h"
#include "drpc-server/gateway/function.h"
#include "trident/call.h"
#include "trident/engine.h"

namespace drpc {

// Answers its caller exactly once: with the function's result, or sooner at the deadline or on cancellation.
class RunningCall {
 public:
  // Takes over a place in `admission`, for `bytes`. `pin`, which owns `share`, is kept at least until the work has
  // stopped.
  RunningCall(trident::Engine& engine, Admission& admission, Admission::Share& share, size_t bytes,
              std::shared_ptr<const void> pin, trident::Done done)
      : engine_(engine),
        admission_(admission),
        share_(share),
        bytes_(bytes),
        pin_(std::move(pin)),
        done_(std::move(done)) {}

  static trident::Cancel Start(std::shared_ptr<RunningCall> self, Function& function, trident::Call&& call);

 private:
  void Finish(absl::StatusOr<trident::Reply>&& result);
  void Abort(const absl::Status& why);

  trident::Engine& engine_;
  Admission& admission_;
  Admission::Share& share_;
  size_t bytes_;
  std::shared_ptr<const void> pin_;

  std::mutex mutex_;
  std::atomic<bool> finished_ = false;
  trident::Done done_;
  trident::Cancel stop_work_;
  std::optional<trident::Engine::Timer> timer_;
};

// The answer to a call whose deadline has passed.
absl::Status DeadlinePassed();

}  // namespace drpc
