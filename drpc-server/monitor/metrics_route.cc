#include "drpc-server/monitor/metrics_route.h"

#include <sstream>

#include "drpc-server/monitor/families.h"
#include "trident/connectors/first_use.h"
#include "trident/text/message.h"

namespace drpc::http {
namespace {

constexpr const char* kPath = "/metrics";

// prometheus::TextSerializer::Serialize. Debian has only a shared library, which is loaded at the first scrape so as
// not to slow every start. A serializer has no state, so any address stands for one.
using Serialize = void (*)(const void* serializer, std::ostream&, const std::vector<prometheus::MetricFamily>&);
constexpr const char* kSerialize =
    "_ZNK10prometheus14TextSerializer9SerializeERSoRKSt6vectorINS_12MetricFamilyESaIS3_EE";

Response Scrape(const Survey& survey) try {
  const auto serialize = reinterpret_cast<Serialize>(trident::FindInLibrary(DRPC_PROMETHEUS_LIBRARY, kSerialize));
  if (serialize == nullptr) return ErrorResponse(500, trident::Cat("metrics need prometheus-cpp: ", dlerror()));
  std::ostringstream text;
  serialize(&survey, text, CollectFamilies(survey));
  return {.content_type = "text/plain; version=0.0.4; charset=utf-8", .body = std::move(text).str()};
} catch (...) {
  return ErrorResponse(500, std::string(trident::CurrentFailure("collecting metrics").message()));
}

// The metrics name every function, which lists of callers keep from those who may not call it.
absl::Status CheckScraper(const Access& access, const Request& request) {
  if (!access.restricts_calls()) return absl::OkStatus();
  const absl::StatusOr<std::string> caller = CallerOf(access, request);
  return caller.ok() && access.RulesFor(kPath).call ? access.CheckCall(*caller, kPath) : Access::CheckAdmin(caller);
}

}  // namespace

Route MetricsRoute(const Survey& survey) {
  return {kPath, [&survey](Request& request, std::shared_ptr<Responder> responder) {
            if (request.method != "GET") {
              responder->Respond(WrongMethod(request, "GET, HEAD"));
            } else if (const absl::Status allowed = CheckScraper(survey.gateway().access(), request); !allowed.ok()) {
              responder->Respond(ErrorResponse(allowed));
            } else {
              // On threads of its own, as a scrape matters most when calls are queuing.
              survey.gateway().engine().Offload(
                  kPath, [&survey, responder = std::move(responder)] { responder->Respond(Scrape(survey)); });
            }
            return nullptr;
          }};
}

}  // namespace drpc::http
