// The HTTP front door.
#pragma once

#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "drpc-server/http/route.h"
#include "drpc-server/tcp/network.h"
#include "drpc/server.h"

namespace drpc::http {

// A request goes to the first route that matches its path.
absl::StatusOr<std::unique_ptr<Door>> OpenDoor(tcp::Network& network, const Gateway& gateway,
                                               const ServerOptions& options, std::vector<Route> routes);

}  // namespace drpc::http
