#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "trident/data/keys.h"

namespace trident {

// Finds int keys that lie close together, as ids and codes do, by their place in an array: no hash and no comparison.
class DenseIndex {
 public:
  explicit DenseIndex(Budget& budget) : ids_(budget) {}

  bool empty() const { return ids_.empty(); }
  void Clear() { ids_.clear(); }

  // Covers all of `keys`, and says so, unless they are not all ints or are spread too thinly.
  bool Build(std::span<const Key> keys);

  // These need an index that is not empty.
  // Where a key's id, or kNoRow, is kept. Null if it is no int, or too far from the `known` keys.
  uint32_t* Reach(ValueView key, size_t known) {
    const size_t place = PlaceOf(key);
    return place < ids_.size() - 1 ? &ids_[place] : Widen(key, known);
  }

  // Writes the id of each `keys[row]`, or kNoRow, and returns whether all were found.
  bool Find(auto keys, size_t rows, uint32_t* ids) const {
    const uint32_t* const known = ids_.data();
    const size_t last = ids_.size() - 1;
    uint32_t all = 0;
    for (size_t row = 0; row < rows; ++row) all |= ids[row] = known[std::min(PlaceOf(keys[row]), last)];
    // Ids are below 2^31.
    return all != kNoRow;
  }

 private:
  size_t PlaceOf(ValueView key) const { return key.type() == Type::kInt ? key.as_int() - least_ : SIZE_MAX; }
  uint32_t* Widen(ValueView key, size_t known);

  uint64_t least_ = 0;    // Places count from here, and wrap around.
  Buffer<uint32_t> ids_;  // Its last is always kNoRow, and stands for all that is out of range.
};

}  // namespace trident
