// The engine's states as worker_state.proto carries them. What reads throws trident::Error if it is malformed.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "drpc/v1/worker_state.pb.h"
#include "trident/state/items.h"
#include "trident/state/spec.h"

namespace drpc::wire {

v1::StateKind ToKind(const trident::StateSpec& spec);
trident::StateSpec FromKind(const v1::StateKind& kind);

using trident::AddItem;
using trident::TakeItem;

// Adds an item for a key, and one for its entry, which is empty if that is absent.
void AddEntry(uint32_t state, trident::Tuple key, trident::Entry entry, trident::StateShape shape, int64_t expiry,
              std::string& items);
// Appends the fields of the next item, which is a key.
void TakeKey(std::string_view& items, trident::Columns& keys);

std::string ToItems(const trident::Layer& layer);
// Sealed; null if there are no items.
std::shared_ptr<trident::Layer> ToLayer(std::string_view items, trident::StateShape shape, bool collide);

}  // namespace drpc::wire
