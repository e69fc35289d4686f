// The admin services over HTTP and JSON. docs/http.md is the manual.
#pragma once

#include "drpc-server/api/relay.h"
#include "drpc-server/gateway/access.h"
#include "drpc-server/http/route.h"

namespace drpc::api {

// /api/v1, and all below it.
http::Route AdminRoute(const Access& access, Relay& relay);

}  // namespace drpc::api
