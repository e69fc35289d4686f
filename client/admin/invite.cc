#include "client/admin/rpc.h"
#include "drpc/v1/console.grpc.pb.h"

namespace drpc {

absl::Status Admin::Invite(const std::function<bool(const Invitation&)>& see) const {
  return Rpc::Download(*target_, &v1::Console::Stub::Invite, v1::InviteRequest(), [&](const v1::Invitation& sent) {
    return see({sent.ticket(), static_cast<int>(sent.http_port()), sent.tls()});
  });
}

}  // namespace drpc
