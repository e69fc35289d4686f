#include "trident/data/dense_index.h"

#include <algorithm>

namespace trident {

void DenseIndex::Build(std::span<const Key> keys) {
  Clear();
  // Such an array takes no more memory than the hash table.
  const uint64_t widest = 8 * keys.size();
  int64_t least = INT64_MAX;
  int64_t greatest = INT64_MIN;
  for (const Key& key : keys) {
    least = std::min(least, static_cast<int64_t>(key.low));
    greatest = std::max(greatest, static_cast<int64_t>(key.low));
    if (key.type() != Type::kInt || static_cast<uint64_t>(greatest) - least >= widest) return;
  }
  if (keys.empty()) return;
  least_ = least;
  ids_.resize(greatest - least_ + 2, kNoRow);
  for (uint32_t id = 0; id < keys.size(); ++id) ids_[keys[id].low - least_] = id;
}

bool DenseIndex::Find(const Column& keys, size_t rows, uint32_t* ids) const {
  return keys.Visit([&, known = ids_.data(), last = ids_.size() - 1](auto values) {
    uint32_t all = 0;
    for (size_t row = 0; row < rows; ++row) all |= ids[row] = known[std::min(PlaceOf(values[row]), last)];
    // Ids are below 2^31.
    return all != kNoRow;
  });
}

}  // namespace trident
