#include "trident/text/left_out.h"

#include "drpc-server/http/door.h"
#include "drpc-server/http_routes.h"

namespace drpc::http {

absl::StatusOr<std::unique_ptr<Door>> OpenDoor(
    tcp::Network& /*network*/, const Gateway& /*gateway*/, const ServerOptions& /*options*/,
    std::vector<Route> /*routes*/) {  // NOLINT(performance-unnecessary-value-param)
  return trident::LeftOut("the HTTP port", "HTTP");
}

std::vector<Route> AllRoutes(Gateway& /*gateway*/, Deployments& /*deployments*/, Survey& /*survey*/,
                             api::Relay& /*relay*/, console::Invitations& /*invitations*/,
                             const std::string& /*admin_token*/) {
  return {};
}

}  // namespace drpc::http
