#pragma once

#include <memory>

#include "trident/state/store.h"

namespace trident {

// A store that keeps each state in the shared store that it asks for, and the others in `local`.
std::shared_ptr<Store> JoinSharedStores(std::shared_ptr<Store> local, const StoreOptions& options);

}  // namespace trident
