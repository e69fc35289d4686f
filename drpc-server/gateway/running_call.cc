#include "drpc-server/gateway/running_call.h"

#include <ctime>

#include "drpc-server/gateway/failure.h"
#include "trident/text.h"
#include "trident/trace.h"

namespace drpc {
namespace {

// The call that this thread is starting. If it ends meanwhile, it was a small one.
constinit thread_local const RunningCall* starting = nullptr;

// Reading the clock would be most of what metrics cost a small call. Those that came in one message are answered in
// one, so a few of them share a reading. The coarse clock, which costs next to nothing, tells if one has run long.
trident::Deadline EndOfSmallCall(trident::Deadline arrived) {
  constexpr int kCallsPerReading = 16;
  struct Reading {
    trident::Deadline arrived;
    trident::Deadline now;
    timespec coarse{};
    int uses = 0;
  };
  static constinit thread_local Reading last;
  timespec coarse{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &coarse);
  const bool fresh = coarse.tv_nsec == last.coarse.tv_nsec && coarse.tv_sec == last.coarse.tv_sec;
  if (!fresh || arrived != last.arrived || ++last.uses == kCallsPerReading)
    last = {arrived, trident::Clock::now(), coarse};
  return last.now;
}

void MakePresentable(absl::StatusOr<trident::Reply>& result, size_t max_reply_bytes) {
  if (!result.ok()) {
    result = Presentable(result.status());
  } else if (result->text.size() > max_reply_bytes) {
    result = OverLimit("the reply", result->text.size(), max_reply_bytes, "max-reply-bytes");
  } else if (!result->bytes) {
    result->bytes = !trident::IsUtf8(result->text);
  }
}

}  // namespace

absl::Status DeadlinePassed() { return Fail(Failure::kDeadlinePassed, "the deadline passed"); }

trident::Cancel RunningCall::Start(std::shared_ptr<RunningCall> self, Function& function, trident::Call&& call) {
  const trident::Deadline deadline = call.deadline;
  starting = self.get();
  trident::Cancel stop_work = function.Start(
      std::move(call), [self](absl::StatusOr<trident::Reply>&& result) { self->Finish(std::move(result)); });
  starting = nullptr;
  if (self->finished_.load(std::memory_order_acquire)) return nullptr;
  {
    const std::lock_guard lock(self->mutex_);
    if (self->finished_) return nullptr;
    self->stop_work_ = std::move(stop_work);
    self->timer_ = self->engine_.At(deadline, [self] { self->Abort(DeadlinePassed()); });
  }
  // Weak, so that a caller who keeps this does not keep an old version alive.
  return [weak = std::weak_ptr(self)](const absl::Status& why) {
    if (const std::shared_ptr<RunningCall> running = weak.lock()) running->Abort(why);
  };
}

void RunningCall::Finish(absl::StatusOr<trident::Reply>&& result) {
  std::unique_lock lock(mutex_);
  finished_.store(true, std::memory_order_release);
  trident::Done done = std::exchange(done_, nullptr);
  const trident::Cancel stop_work = std::exchange(stop_work_, nullptr);
  lock.unlock();

  if (timer_) engine_.Forget(*timer_);
  MakePresentable(result, engine_.options().max_reply_bytes);
  if (done) Note(result);
  // Before the answer, so that a caller who then calls again finds the place free.
  admission_.Leave(usage_.share, facts_.args_bytes);
  if (done) done(std::move(result));
}

void RunningCall::Abort(const absl::Status& why) {
  std::unique_lock lock(mutex_);
  trident::Done done = std::exchange(done_, nullptr);
  trident::Cancel stop_work = std::exchange(stop_work_, nullptr);
  absl::StatusOr<trident::Reply> answer = why;
  // Under the lock, as the server may shut down once the work has stopped.
  if (done) Note(answer);
  lock.unlock();

  if (stop_work) stop_work(why);
  if (done) done(std::move(answer));
}

void RunningCall::Note(absl::StatusOr<trident::Reply>& answer) const {
  if (usage_.meter != nullptr) {
    usage_.meter->Record(facts_, answer.status(),
                         starting == this ? EndOfSmallCall(facts_.arrived) : trident::Clock::now());
  }
  if (answer.ok()) {
    answer->request_id = facts_.trace.request_id;
    return;
  }
  absl::Status failure = answer.status();
  trident::SetRequestId(failure, trident::FormatRequestId(facts_.trace.request_id));
  answer = std::move(failure);
}

}  // namespace drpc
