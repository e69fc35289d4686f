// The three contracts of a map state: what one attempt at a batch starts from, and what it writes.
#pragma once

#include <optional>
#include <vector>

#include "trident/own/map_entry.h"
#include "trident/own/staging.h"

namespace trident {

class MapUpdate {
 public:
  // `rereads` says that a stream which has lost its position gets its rows again.
  MapUpdate(const MapState& state, const Attempt& attempt, bool rereads);

  // Reads the entries of more keys, which are numbered on from 0.
  void Open(std::span<const Value> keys);
  size_t size() const { return keys_.size(); }

  // What the batch is to be folded into.
  const std::optional<Total>& before(size_t key) const;
  // Returns the key's new value: that of `total`, unless an earlier attempt's stands.
  Value Set(size_t key, Total total);

  void Commit();

 private:
  void Check(const MapEntry& entry) const;
  void UndoEarlierAttempt(const Value& note);

  const MapState& state_;
  const Stamp stamp_;
  // Whether each contract is in force, which it is only under exactly_once.
  const bool transactional_;
  const bool opaque_;
  const bool maybe_repeated_;
  const bool forgets_position_;
  std::vector<Value> keys_;
  std::vector<MapEntry> stored_;
  std::vector<Value> changed_keys_;
  std::vector<Value> changed_entries_;
};

}  // namespace trident
