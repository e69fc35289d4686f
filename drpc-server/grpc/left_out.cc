#include "trident/text/left_out.h"

#include "drpc-server/grpc/door.h"

namespace drpc {

absl::StatusOr<std::unique_ptr<Door>> OpenGrpcDoor(Gateway& /*gateway*/, const std::string& /*host*/, int /*port*/,
                                                   const TlsOptions& /*tls*/, size_t /*threads*/,
                                                   std::span<grpc::Service* const> /*services*/) {
  return trident::LeftOut("the gRPC port", "GRPC");
}

}  // namespace drpc
