// The gRPC front door.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "drpc-server/door.h"
#include "drpc-server/gateway/gateway.h"

namespace grpc {
class Service;
}

namespace drpc {

// Serves drpc.v1.Drpc, health and reflection, on `threads` threads. `services` are served beside them and must outlive
// the door. They should be synchronous: a callback service makes gRPC start polling threads of its own, which take
// turns with ours and add a hand-off to every call.
absl::StatusOr<std::unique_ptr<Door>> OpenGrpcDoor(Gateway& gateway, const std::string& host, int port,
                                                   const TlsOptions& tls, size_t threads,
                                                   std::span<grpc::Service* const> services = {});

}  // namespace drpc
