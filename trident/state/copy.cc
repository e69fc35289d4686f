#include "trident/state/copy.h"

#include <vector>

namespace trident {

std::shared_ptr<Layer> CopyOf(const StateView& state, StateShape shape, bool collide, size_t most_bytes) {
  auto layer = std::make_shared<Layer>(shape);
  Budget budget;
  Keys scratch(budget, collide);
  std::vector<uint32_t> ids;
  ForEachEntry(state, 0, budget, collide, [&](const Chunk& keys, std::span<const Entry> entries, auto expiries) {
    ids.resize(keys.rows);
    layer->Insert(keys, scratch, ids.data());
    for (size_t row = 0; row < keys.rows; ++row) {
      layer->Set(ids[row], [&](size_t field) { return entries[row].value(field); }, entries[row].saved());
      layer->ExpireAt(ids[row], expiries[row]);
    }
    return layer->bytes() <= most_bytes;
  });
  if (layer->bytes() > most_bytes) return nullptr;
  layer->Seal();
  return layer;
}

}  // namespace trident
