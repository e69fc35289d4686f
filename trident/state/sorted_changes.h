#pragma once

#include <span>
#include <string>
#include <vector>

#include "trident/state/layer.h"
#include "trident/store.h"

namespace trident {

// The keys and values of one write to a Storage.
class SortedChanges {
 public:
  // Each state at most once, by rising ids.
  void Add(uint32_t id, const Layer& layer);
  // Valid while this is.
  std::span<const Storage::Change> changes() const { return changes_; }

 private:
  Budget budget_;
  Arena bytes_{budget_};
  std::vector<Storage::Change> changes_;
};

}  // namespace trident
