// All that the HTTP port serves.
#pragma once

#include <string>
#include <vector>

#include "drpc-server/http/route.h"

namespace drpc {
class Survey;

namespace api {
class Relay;
}

namespace console {
class Invitations;
}

namespace http {

// The parts must outlive the routes.
std::vector<Route> AllRoutes(Gateway& gateway, Deployments& deployments, Survey& survey, api::Relay& relay,
                             console::Invitations& invitations, const std::string& admin_token);

}  // namespace http
}  // namespace drpc
