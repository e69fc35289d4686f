#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "trident/state/layer.h"
#include "trident/state/locks.h"

namespace trident {

// Every state of a topology at one moment, by the state's number.
using Snapshot = std::vector<Layers>;

// What a batch has written to one state.
struct Changes {
  bool cleared = false;
  std::shared_ptr<Layer> layer;
};

// The committed states of a topology, in memory. Safe to share between threads.
class StateStore {
 public:
  StateStore(size_t states, bool collide) : collide_(collide), current_(std::make_shared<Snapshot>(states)) {}

  std::shared_ptr<const Snapshot> snapshot() const;

  // Applies the changes to every state as one act or, if it throws, not at all.
  void Commit(std::span<const Changes> changes);

  KeyLocks& locks() { return locks_; }

 private:
  const bool collide_;
  KeyLocks locks_;
  std::mutex committing_;
  mutable std::mutex mutex_;  // Guards `current_`, and is never held for long.
  std::shared_ptr<const Snapshot> current_;
};

}  // namespace trident
