#pragma once

#include "trident/state/patience.h"
#include "trident/state/store.h"

namespace trident {

// A writer's turn, for a thread that may wait for it.
class Turn {
 public:
  // `request` needs no `wake`. A turn in a shared store throws Outage after kPatience, or once `give_up` says so.
  Turn(Store& store, KeyLocks::Request request, const GiveUp& give_up = nullptr);
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() { store_.Release(request_); }

 private:
  Store& store_;
  KeyLocks::Request request_;
};

}  // namespace trident
