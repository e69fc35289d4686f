// Who made an RPC.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "drpc-server/gateway/access.h"

namespace grpc {
class ClientContext;
class ServerContext;
}  // namespace grpc

namespace drpc {

absl::StatusOr<std::string> CallerOf(const Access& access, const grpc::ServerContext& context);

// For an RPC over a channel within this process, which has no address by which to tell that it is confidential.
void AuthorizeInProcess(grpc::ClientContext& context, const std::string& token);

}  // namespace drpc
