#pragma once

#include <limits>
#include <memory>

#include "trident/state/view.h"

namespace trident {

// All of a state's entries as one layer, or null if that would take more than `most_bytes`.
std::shared_ptr<Layer> CopyOf(const StateView& state, StateShape shape, bool collide,
                              size_t most_bytes = std::numeric_limits<size_t>::max());

}  // namespace trident
