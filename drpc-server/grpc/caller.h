// Who made an RPC.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "drpc-server/gateway/access.h"

namespace grpc {
class ServerContext;
}

namespace drpc {

absl::StatusOr<std::string> CallerOf(const Access& access, const grpc::ServerContext& context);
absl::Status CheckAdmin(const Access& access, const grpc::ServerContext& context);

}  // namespace drpc
