// What a map state stores under a key. docs/cpp-streams.md has the form, which no release may change.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "trident/map_state.h"

namespace trident {

// Which batch of which stream.
struct Stamp {
  static Stamp Of(const BatchInfo& batch);
  bool operator==(const Stamp&) const = default;

  int64_t writer = 0;
  int64_t batch = 0;
};

// An aggregate's result, and what it goes on from if that is not enough.
struct Total {
  Value value;
  Value saved;
};

struct MapEntry {
  // Throws DATA_LOSS for what is neither null nor an entry.
  static MapEntry FromValue(ValueView stored);
  Value ToValue() const;

  std::optional<Total> current;
  std::optional<Stamp> stamp;
  // In an opaque state: the total before that batch.
  std::optional<Total> previous;
};

// Asks the map for a bounded number of keys at a time, and for none never.
std::vector<MapEntry> GetEntries(BackingMap& map, std::span<const Value> keys);
void PutEntries(BackingMap& map, std::span<const Value> keys, std::span<const Value> entries);

}  // namespace trident
