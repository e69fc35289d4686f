// One state at one moment, and how it is read.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "trident/state/layer.h"
#include "trident/store.h"

namespace trident {

struct StateView {
  Layers layers;
  // What lies below the layers, or null if they are the whole state.
  std::shared_ptr<const Storage::Moment> base;
  // These two are for reading the base.
  uint32_t id = 0;
  StateShape shape;
};

// Looks keys up, for one thread.
class StateReader {
 public:
  StateReader(Budget& budget, bool collide) : keys_(budget, collide), found_(budget), entries_(budget) {}

  // The entry for each row of `keys`, valid until the next call. One that is read from the base goes into `arena`.
  std::span<const Entry> Find(const StateView& state, const Chunk& keys, int64_t now, Arena& arena);

  Keys& scratch() { return keys_; }

 private:
  void FindInBase(const StateView& state, const Chunk& keys, int64_t now, Arena& arena);

  Keys keys_;
  Buffer<uint32_t> found_;
  Buffer<Entry> entries_;
};

// Goes through a state's entries, for one thread.
class StateCursor {
 public:
  StateCursor(Budget& budget, bool collide)
      : keys_(budget, collide), ids_(budget), entries_(budget), expiries_(budget) {}

  // Appends the fields of up to `most` further keys to the first columns of `keys`, if that has any, and returns their
  // entries, which are valid until `keys` is cleared. It may give none before it is done. `state` is the same in each
  // call.
  std::span<const Entry> Next(const StateView& state, size_t most, int64_t now, Columns& keys);
  // Those of the last entries.
  std::span<const int64_t> expiries() {
    expiries_.resize(entries_.size(), kNoExpiry);
    return expiries_;
  }
  bool done(const StateView& state) const {
    return layer_ > last_layer_ || layer_ >= state.layers.size() + (state.base != nullptr ? 1 : 0);
  }
  void Rewind();
  // Starts again, on only the keys `first` to `end` of one layer, or on the base, which comes after the last layer.
  void Confine(size_t layer, size_t first, size_t end);

 private:
  void NextOfLayer(const StateView& state, size_t most, int64_t now, Columns& keys);
  void NextOfBase(const StateView& state, size_t most, int64_t now, Columns& keys);

  Keys keys_;
  Buffer<uint32_t> ids_;
  Buffer<Entry> entries_;
  Buffer<int64_t> expiries_;  // Empty if none expires.
  size_t layer_ = 0;
  size_t last_layer_ = SIZE_MAX;
  size_t next_id_ = 0;
  size_t end_id_ = SIZE_MAX;
  std::string next_key_;
};

// Those that have expired count.
bool HasEntries(const StateView& state, bool collide);

// Calls `use(keys, entries, expiries)` for some entries at a time, while it returns true.
void ForEachEntry(const StateView& state, int64_t now, Budget& budget, bool collide,
                  const std::function<bool(const Chunk&, std::span<const Entry>, std::span<const int64_t>)>& use);

}  // namespace trident
