#pragma once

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

  // Covers all of `keys`, or nothing if they are not all ints or are spread too thinly.
  void Build(std::span<const Key> keys);

  // These need an index that is not empty.
  // Takes in a key if it falls within the array.
  void Note(ValueView key, uint32_t id) {
    if (const size_t place = PlaceOf(key); place < ids_.size() - 1) ids_[place] = id;
  }

  // Writes each row's id, or kNoRow, and returns whether all were found.
  bool Find(const Column& keys, size_t rows, uint32_t* ids) const;

 private:
  size_t PlaceOf(ValueView key) const { return key.type() == Type::kInt ? key.as_int() - least_ : SIZE_MAX; }

  uint64_t least_ = 0;
  Buffer<uint32_t> ids_;  // Its last is always kNoRow, and stands for all that is out of range.
};

}  // namespace trident
