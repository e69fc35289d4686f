// A call between its admission and the end of its work.
#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include "drpc-server/gateway/admission.h"
#include "drpc-server/gateway/call_meter.h"
#include "drpc-server/gateway/function.h"
#include "drpc-server/gateway/routes.h"
#include "trident/call.h"
#include "trident/engine.h"

namespace drpc {

// Answers its caller exactly once: with the function's result, or sooner at the deadline or on cancellation.
class RunningCall {
 public:
  // Takes over a place in `admission`, for the argument. `pin`, which owns `usage`, is kept at least until the work
  // has stopped.
  RunningCall(trident::Engine& engine, Admission& admission, Routes::Usage& usage, const CallMeter::Call& facts,
              std::shared_ptr<const void> pin, trident::Done done)
      : engine_(engine),
        admission_(admission),
        usage_(usage),
        facts_(facts),
        pin_(std::move(pin)),
        done_(std::move(done)) {}

  static trident::Cancel Start(std::shared_ptr<RunningCall> self, Function& function, trident::Call&& call);

 private:
  void Finish(absl::StatusOr<trident::Reply>&& result);
  void Abort(const absl::Status& why);
  // Counts the answer, and gives it the request id.
  void Note(absl::StatusOr<trident::Reply>& answer) const;

  trident::Engine& engine_;
  Admission& admission_;
  Routes::Usage& usage_;
  const CallMeter::Call facts_;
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
