#include "trident/text/left_out.h"

#include "drpc-server/thrift/doors.h"

namespace drpc::thrift {

absl::StatusOr<std::unique_ptr<Door>> OpenCallDoor(tcp::Network& /*network*/, Gateway& /*gateway*/,
                                                   const ServerOptions& /*options*/) {
  return trident::LeftOut("the Thrift port", "THRIFT");
}

absl::StatusOr<std::unique_ptr<Door>> OpenInvocationsDoor(tcp::Network& /*network*/, Gateway& /*gateway*/,
                                                          const ServerOptions& /*options*/) {
  return trident::LeftOut("the invocations port", "THRIFT");
}

}  // namespace drpc::thrift
