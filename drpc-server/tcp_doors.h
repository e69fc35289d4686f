// The doors of Storm's DRPC daemon: Thrift, invocations and HTTP.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "drpc-server/door.h"
#include "drpc-server/http/route.h"
#include "drpc/server.h"

namespace drpc {

// Opens those that have a port, in the order of the ready line. They share `threads` threads.
absl::StatusOr<std::vector<std::unique_ptr<Door>>> OpenTcpDoors(Gateway& gateway, const ServerOptions& options,
                                                                size_t threads, std::vector<http::Route> routes);

}  // namespace drpc
