// The two Thrift ports of Storm's DRPC daemon. Whoever connects to either is anonymous.
#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "drpc-server/gateway/gateway.h"
#include "drpc-server/tcp/network.h"
#include "drpc/server.h"

namespace drpc::thrift {

// DistributedRPC, for callers.
absl::StatusOr<std::unique_ptr<Door>> OpenCallDoor(tcp::Network& network, Gateway& gateway,
                                                   const ServerOptions& options);

// DistributedRPCInvocations, for the Storm topologies that serve functions.
absl::StatusOr<std::unique_ptr<Door>> OpenInvocationsDoor(tcp::Network& network, Gateway& gateway,
                                                          const ServerOptions& options);

}  // namespace drpc::thrift
