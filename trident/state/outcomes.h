// How a store's commits have ended, and who waits to hear of the others.
#pragma once

#include <limits>
#include <map>
#include <mutex>

#include "trident/state/store.h"

namespace trident {

// Its owner's mutex guards it. That is held in `lock`, and is released while someone is told.
class Outcomes {
 public:
  using Ticket = Store::Ticket;
  using Done = absl::AnyInvocable<void(absl::Status)>;
  using Lock = std::unique_lock<std::mutex>;

  // With the commits that are yet to be made.
  static constexpr Ticket kAll = std::numeric_limits<Ticket>::max();

  // Its tickets follow `no_ticket`.
  explicit Outcomes(Ticket no_ticket = 0) : settled_(no_ticket) {}

  // Returns whether `done` must wait. If not it has been told, and `lock` is no longer held.
  bool Await(Lock& lock, Ticket ticket, Done done);
  // The commits up to `last` that had not ended have ended so. For one thread at a time.
  void Settle(Lock& lock, Ticket last, const absl::Status& outcome);

 private:
  // The commits up to the ticket that it is filed under, and after this one, have failed.
  struct Failure {
    Ticket after;
    absl::Status cause;
  };

  absl::Status OutcomeOf(Ticket ticket) const;

  Ticket settled_;
  std::map<Ticket, Failure> failures_;
  std::multimap<Ticket, Done> waiters_;
  bool telling_ = false;
};

}  // namespace trident
