#include "trident/data/dense_index.h"

namespace trident {
namespace {

// Such an array takes no more memory than a hash table.
constexpr size_t kPlacesPerKey = 8;

}  // namespace

bool DenseIndex::Build(std::span<const Key> keys) {
  const uint64_t widest = kPlacesPerKey * keys.size();
  int64_t least = INT64_MAX;
  int64_t greatest = INT64_MIN;
  for (const Key& key : keys) {
    least = std::min(least, static_cast<int64_t>(key.low));
    greatest = std::max(greatest, static_cast<int64_t>(key.low));
    if (key.type() != Type::kInt || static_cast<uint64_t>(greatest) - least >= widest) return false;
  }
  if (keys.empty()) return false;
  Clear();
  least_ = least;
  ids_.resize(greatest - least_ + 2, kNoRow);
  for (uint32_t id = 0; id < keys.size(); ++id) ids_[keys[id].low - least_] = id;
  return true;
}

uint32_t* DenseIndex::Widen(ValueView key, size_t known) {
  if (key.type() != Type::kInt) return nullptr;
  const size_t places = ids_.size() - 1;
  const uint64_t above = PlaceOf(key) - places + 1;
  const uint64_t below = -PlaceOf(key);
  // It bears more than Build does, so that a table at the limit does not keep changing its ways.
  const size_t widest = (kPlacesPerKey + 2) * known;
  if (places > widest || std::min(above, below) > widest - places) return nullptr;
  // Keys that rise or fall steadily find room waiting.
  const size_t more = std::min(above, below) + places / 8;
  ids_.resize(ids_.size() + more, kNoRow);
  if (below < above) {
    std::copy_backward(ids_.begin(), &ids_[places], &ids_[places + more]);
    std::fill_n(ids_.begin(), more, kNoRow);
    least_ -= more;
  }
  return &ids_[PlaceOf(key)];
}

}  // namespace trident
