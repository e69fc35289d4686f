// Opens a program's topology on the store that its server keeps for the deployment.
#pragma once

#include <functional>
#include <memory>

#include "absl/status/status.h"
#include "client/worker/exchange.h"
#include "trident/plan.h"

namespace drpc {

// Look-up tables stay in this process, and cannot be written once they are filled. `connect` is called, before this
// returns, only if there are other states.
absl::Status OpenRemotely(trident::CompiledTopology& topology, trident::OpenOptions options, bool collide_hashes,
                          std::function<std::shared_ptr<wire::Exchange>()> connect);

}  // namespace drpc
