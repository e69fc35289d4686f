#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "trident/state/store.h"

namespace trident {

class Lane;
class Run;
struct Host;

// A run's view of the states, by its topology's numbers for them, and its writes until they commit. Lanes may read at
// the same time; writes happen while no other lane is at work.
class Transaction {
 public:
  Transaction(const Host& host, Run& run) : host_(host), run_(run) {}

  void Begin();
  // Epoch milliseconds at the start.
  int64_t now() const { return now_; }

  // The state as it was when the run began, under the run's own writes. Its entries are valid until Reset.
  const StateView& Read(size_t state) const;

  // Asks for the turn to write `keys` of a state, or with none for the whole store. If it returns false, `lane` is
  // woken to ask again.
  bool Lock(size_t state, const Chunk* keys, Lane& lane);
  bool writing() const { return request_.has_value(); }

  // These need the turn. A write starts from what was applied last, and not from what the run began with.
  const StateView& ReadNewest(size_t state) const;
  Layer& Write(size_t state, StateShape shape);
  void Clear(size_t state);

  size_t written_bytes() const;

  // Applies the writes with those of `more`. Returns 0 if there are none.
  Store::Ticket Commit(trident::Commit more = {});
  void Unlock();
  void Reset();

 private:
  struct Written {
    bool cleared = false;
    std::shared_ptr<Layer> layer;
    // What Read gives, once the state has been written.
    std::optional<StateView> view;
  };

  const Host& host_;
  Run& run_;
  int64_t now_ = 0;
  std::shared_ptr<const Snapshot> snapshot_;
  std::shared_ptr<const Snapshot> newest_;
  std::optional<KeyLocks::Request> request_;
  std::vector<Written> written_;
  // Every layer written, since rows may point into one that a later step clears.
  std::vector<std::shared_ptr<Layer>> layers_;
};

}  // namespace trident
