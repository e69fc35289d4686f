#include "drpc-server/gateway/failure.h"
#include "drpc-server/gateway/gateway.h"
#include "drpc-server/http/route.h"

namespace drpc::http {

Route HealthRoute(const Gateway& gateway) {
  return {"/healthz", [&gateway](Request& request, const std::shared_ptr<Responder>& responder) {
            responder->Respond(request.method != "GET" ? WrongMethod(request, "GET, HEAD")
                               : gateway.draining()    ? ErrorResponse(503, std::string(ShuttingDown().message()))
                                                       : Response{.body = "ok\n"});
            return nullptr;
          }};
}

}  // namespace drpc::http
