// What a topology expects of a state, and whether what is stored is that.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "trident/state/layer.h"
#include "trident/store.h"

namespace trident {

enum class Keeping : uint8_t {
  kDurable,
  kMemory,  // For as long as the store.
  kOwn,     // For as long as one compiled topology, and unknown to others.
};

struct StateSpec {
  // Those of the engine's own states, such as a stream's open windows, start with a bracket.
  std::string name;
  Keeping keeping = Keeping::kDurable;
  // These three are empty if the topology does not say.
  std::optional<StateShape> shape;
  std::vector<std::string> key_names;
  // The aggregates that go on from its values.
  std::vector<std::string> kept_by;
  // For a source that reads it. Writers need not agree on them.
  std::vector<std::string> value_names;
  // Where a durable one is kept, if not in this process's store.
  std::shared_ptr<const SharedStore> shared;

  bool hidden() const { return name.starts_with('('); }

  // Why a topology that expects `wanted` would misread a state of this kind; empty if it would not.
  std::string Misfit(const StateSpec& wanted) const;
  // Takes on what `more`, which fits, says. Returns whether that was anything new.
  bool Learn(const StateSpec& more);

  // As the disk's catalog has it.
  Value ToValue(uint32_t id) const;
  static StateSpec FromValue(std::string name, ValueView value, uint32_t& id);
};

// "1 key field and 2 value fields".
std::string Describe(StateShape shape);

}  // namespace trident
