#include "trident/state/outcomes.h"

namespace trident {
namespace {

constexpr size_t kMostFailures = 1024;

}  // namespace

absl::Status Outcomes::OutcomeOf(Ticket ticket) const {
  const auto failure = failures_.lower_bound(ticket);
  return failure != failures_.end() && failure->second.after < ticket ? failure->second.cause : absl::OkStatus();
}

bool Outcomes::Await(Lock& lock, Ticket ticket, Done done) {
  // While those before it are being told, it must not overtake them.
  if (telling_ || ticket > settled_) {
    waiters_.emplace(ticket, std::move(done));
    return true;
  }
  absl::Status outcome = OutcomeOf(ticket);
  lock.unlock();
  done(std::move(outcome));
  return false;
}

void Outcomes::Settle(Lock& lock, Ticket last, const absl::Status& outcome) {
  if (!outcome.ok()) failures_[last] = {settled_, outcome};
  if (failures_.size() > kMostFailures) failures_.erase(failures_.begin());
  settled_ = last;
  telling_ = true;
  while (!waiters_.empty() && waiters_.begin()->first <= last) {
    auto waiter = waiters_.extract(waiters_.begin());
    absl::Status told = OutcomeOf(waiter.key());
    lock.unlock();
    waiter.mapped()(std::move(told));
    waiter = {};
    lock.lock();
  }
  telling_ = false;
}

}  // namespace trident
