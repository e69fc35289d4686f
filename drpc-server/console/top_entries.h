// The entries of a state that come first in some order.
#pragma once

#include <cstddef>
#include <functional>
#include <string>

#include "drpc-server/states/open_states.h"
#include "trident/table.h"

namespace drpc::console {

// These are as in console.proto.
struct TopOptions {
  std::string by;
  bool ascending = false;
  size_t limit = 1;
  std::string containing;
};

struct Top {
  trident::Table rows;
  size_t entries = 0;
  std::string by;
};

// Holds only `limit` entries at a time, and stops early once `abandoned`. Throws trident::Error.
Top FindTop(const OpenStates& states, size_t state, const TopOptions& options, const std::function<bool()>& abandoned);

}  // namespace drpc::console
