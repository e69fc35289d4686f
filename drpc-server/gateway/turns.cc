#include "drpc-server/gateway/turns.h"

#include <utility>

namespace drpc {

struct Turns::Waiter {
  Function* function;
  trident::Call call;
  trident::Done done;
  // These need the lock.
  uint64_t ticket = 0;
  absl::Status cancelled;
  trident::Cancel stop_work;
};

class Turns::Capped final : public Function {
 public:
  Capped(std::shared_ptr<Turns> turns, std::shared_ptr<Function> function)
      : turns_(std::move(turns)), function_(std::move(function)) {}

  bool writes_state() const override { return function_->writes_state(); }
  bool writes_local_state() const override { return function_->writes_local_state(); }
  bool repeatable() const override { return function_->repeatable(); }
  trident::Cancel Start(trident::Call call, trident::Done done) override {
    return turns_->Start(*function_, std::move(call), std::move(done));
  }

 private:
  std::shared_ptr<Turns> turns_;
  std::shared_ptr<Function> function_;
};

std::shared_ptr<Function> Turns::Apply(std::shared_ptr<Function> function) {
  return std::make_shared<Capped>(shared_from_this(), std::move(function));
}

trident::Cancel Turns::Start(Function& function, trident::Call call, trident::Done done) {
  const auto waiter = std::make_shared<Waiter>(Waiter{&function, std::move(call), std::move(done)});
  std::unique_lock lock(mutex_);
  if (free_ == 0) {
    waiter->ticket = ++last_ticket_;
    waiting_.emplace_hint(waiting_.end(), waiter->ticket, waiter);
  } else {
    --free_;
    lock.unlock();
    Begin(waiter);
  }
  return [self = shared_from_this(), waiter](const absl::Status& why) { self->Cancel(*waiter, why); };
}

void Turns::Begin(const std::shared_ptr<Waiter>& waiter) {
  auto done = [self = shared_from_this(),
               done = std::move(waiter->done)](absl::StatusOr<trident::Reply>&& result) mutable {
    self->PassTurn();
    done(std::move(result));
  };
  trident::Cancel stop_work = waiter->function->Start(std::move(waiter->call), std::move(done));
  std::unique_lock lock(mutex_);
  if (waiter->cancelled.ok()) {
    waiter->stop_work = std::move(stop_work);
    return;
  }
  const absl::Status why = waiter->cancelled;
  lock.unlock();
  if (stop_work) stop_work(why);
}

void Turns::Cancel(Waiter& waiter, const absl::Status& why) {
  std::unique_lock lock(mutex_);
  waiter.cancelled = why;
  const bool waiting = waiting_.erase(waiter.ticket) > 0;
  trident::Cancel stop_work = std::exchange(waiter.stop_work, nullptr);
  lock.unlock();
  if (waiting) std::exchange(waiter.done, nullptr)(why);
  if (stop_work) stop_work(why);
}

void Turns::PassTurn() {
  const std::lock_guard lock(mutex_);
  if (waiting_.empty()) {
    ++free_;
    return;
  }
  // On another thread, as a chain of calls that each end at once would otherwise deepen this one's stack.
  engine_.Compute([self = shared_from_this(), next = std::move(waiting_.extract(waiting_.begin()).mapped())] {
    self->Begin(next);
  });
}

}  // namespace drpc
