#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "trident/state/store.h"

namespace trident {

class Lane;
class Run;

// A run's view of the states, and its writes until they commit. Lanes may read at the same time; writes happen while
// no other lane is at work.
class Transaction {
 public:
  Transaction(StateStore& store, Run& run) : store_(store), run_(run) {}

  void Begin() { snapshot_ = store_.snapshot(); }

  // The state as it was when the run began, under the run's own writes. Valid until Reset.
  Layers Read(size_t state) const;

  // Asks for the turn to write `keys` of a state, or with none for the whole store. If it returns false, `lane` is
  // woken to ask again.
  bool Lock(size_t state, const Chunk* keys, Lane& lane);
  bool writing() const { return request_.has_value(); }

  // These need the turn. A write starts from what was committed last, and not from what the run began with.
  Layers ReadCommitted(size_t state) const { return changes_[state].cleared ? Layers() : (*newest_)[state]; }
  Layer& Write(size_t state, StateShape shape);
  void Clear(size_t state);

  void Commit();
  void Unlock();
  void Reset();

 private:
  StateStore& store_;
  Run& run_;
  std::shared_ptr<const Snapshot> snapshot_;
  std::shared_ptr<const Snapshot> newest_;
  std::optional<KeyLocks::Request> request_;
  std::vector<Changes> changes_;
  // Every layer written, since rows may point into one that a later step clears.
  std::vector<std::shared_ptr<Layer>> written_;
};

}  // namespace trident
