#include "drpc-server/deployments/deployments.h"
#include "drpc-server/http/route.h"
#include "trident/text.h"

namespace drpc::http {
namespace {

constexpr std::string_view kPrefix = "/api/v1/push/";

std::string FormatOf(const std::string& type) {
  if (type == "text/csv") return "csv";
  if (type == "text/tab-separated-values") return "tsv";
  return type == "application/x-ndjson" || type == "application/jsonl" || type == "application/json" ? "jsonl" : "";
}

absl::StatusOr<v1::PushRequest> ReadPush(const Access& access, Request& request) {
  if (absl::Status allowed = Access::CheckAdmin(CallerOf(access, request)); !allowed.ok()) return allowed;
  const std::string name = PercentDecode(std::string_view(request.path).substr(kPrefix.size())).value_or("");
  const std::string_view id = request.headers["idempotency-key"];
  const size_t dot = name.find('.');
  if (dot == std::string::npos || !trident::IsUtf8(name))
    return absl::InvalidArgumentError("name the stream in the path, as in /api/v1/push/DEPLOYMENT.STREAM");
  if (!trident::IsUtf8(id)) return absl::InvalidArgumentError("Idempotency-Key is not valid UTF-8");
  v1::PushRequest push;
  push.set_deployment(name.substr(0, dot));
  push.set_stream(name.substr(dot + 1));
  push.set_id(std::string(id));
  push.set_format(FormatOf(MediaTypeOf(request)));
  push.set_text(std::move(request.body));
  return push;
}

Response ResponseOf(const absl::StatusOr<size_t>& rows) {
  if (rows.ok()) return {.content_type = kJson, .body = "{\"rows\":" + std::to_string(*rows) + "}"};
  return AdminErrorResponse(rows.status());
}

}  // namespace

Route PushRoute(Gateway& gateway, Deployments& deployments) {
  return {std::string(kPrefix) + '*', [&](Request& request, std::shared_ptr<Responder> responder) {
            if (request.method != "POST") {
              responder->Respond(WrongMethod(request, "POST"));
            } else if (absl::StatusOr<v1::PushRequest> push = ReadPush(gateway.access(), request); !push.ok()) {
              responder->Respond(ResponseOf(push.status()));
            } else {
              gateway.engine().Offload(Deployments::kPushThreads,
                                       [&deployments, push = std::make_shared<const v1::PushRequest>(*std::move(push)),
                                        responder = std::move(responder)] {
                                         deployments.Push(push, [responder](const absl::StatusOr<size_t>& rows) {
                                           responder->Respond(ResponseOf(rows));
                                         });
                                       });
            }
            return nullptr;
          }};
}

}  // namespace drpc::http
