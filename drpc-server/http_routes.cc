#include "drpc-server/http_routes.h"

#include "drpc-server/api/route.h"
#include "drpc-server/console/routes.h"
#include "drpc-server/gateway/gateway.h"
#include "drpc-server/monitor/metrics_route.h"

namespace drpc::http {

std::vector<Route> AllRoutes(Gateway& gateway, Deployments& deployments, Survey& survey, api::Relay& relay,
                             console::Invitations& invitations, const std::string& admin_token) {
  return {
      CallRoute(gateway),
      HealthRoute(gateway),
      PushRoute(gateway, deployments),
      MetricsRoute(survey),
      api::AdminRoute(gateway.access(), relay),
      console::PageRoute(),
      console::FilesRoute(),
      console::SignInRoute(gateway.access(), invitations, admin_token),
  };
}

}  // namespace drpc::http
