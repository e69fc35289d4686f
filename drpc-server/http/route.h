// What answers the requests for a path.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "drpc-server/http/message.h"
#include "trident/call.h"

namespace drpc {
class Deployments;
class Gateway;
}  // namespace drpc

namespace drpc::http {

class Responder {
 public:
  // Exactly once, from any thread. The responder is then dropped, as the door cannot close while it is held.
  virtual void Respond(Response response) = 0;
  // Sends a part of the body ahead of Respond, with the status and headers of the first part. It blocks until that has
  // been sent, and gives false if no more is wanted. If Respond then has an error, its body is the last line, and the
  // response is left visibly unfinished.
  virtual bool Stream(Response part) = 0;

 protected:
  ~Responder() = default;
};

struct Route {
  // A * at its end stands for any rest.
  std::string path;
  // Runs on a thread that serves other connections too, so it must not block. The request has passed the rules for
  // browsers; it lasts until the response, and its body may be moved. The result, unless empty, is called if the caller
  // goes away first.
  std::function<trident::Cancel(Request& request, std::shared_ptr<Responder> responder)> handle;
  // If it is set, it hears of a request whose body is over the limit, and may add to the refusal.
  std::function<void(const Request& request, Response& refusal)> on_too_long;
  // Whether a link on another site's page may lead to it. Only for what shows no data and changes nothing.
  bool open_to_links = false;
};

// Storm's /drpc/FUNCTION and /drpc/FUNCTION/ARGS.
Route CallRoute(Gateway& gateway);
// /api/v1/push/DEPLOYMENT.STREAM.
Route PushRoute(Gateway& gateway, Deployments& deployments);
// /healthz.
Route HealthRoute(const Gateway& gateway);

}  // namespace drpc::http
