// The console's page, and signing in to it.
#pragma once

#include <string>

#include "drpc-server/console/invitations.h"
#include "drpc-server/http/route.h"

namespace drpc::console {

// The page at /, and its files under /console/. They need no token.
http::Route PageRoute();
http::Route FilesRoute();
// POST /sign-in, whose body is a ticket and whose response is the admin token.
http::Route SignInRoute(const Access& access, Invitations& invitations, std::string admin_token);

}  // namespace drpc::console
