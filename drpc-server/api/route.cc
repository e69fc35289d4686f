#include "drpc-server/api/route.h"

#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>

#include <algorithm>
#include <utility>

#include "client/wire/json.h"
#include "drpc-server/api/requests.h"
#include "trident/text/message.h"

namespace drpc::api {
namespace {

using http::Request;
using http::Responder;
using http::Response;
using trident::Value;

constexpr std::string_view kJsonLines = "application/x-ndjson";

Value FieldNames(const google::protobuf::Descriptor& type) {
  std::vector<Value> names;
  names.reserve(type.field_count());
  for (int i = 0; i < type.field_count(); ++i) names.emplace_back(type.field(i)->name());
  return Value::List(names);
}

// Blocks until the method has ended. The parts of a stream are sent as they come; the result is the rest.
Response Run(const Relay::Invoke& invoke, const Method& method, const Path& path, const Captures& captures,
             Request& request, Responder& responder) try {
  Response response{.content_type = method.server_streaming() ? kJsonLines : http::kJson};
  bool wanted = true;
  const absl::Status status = invoke(method, ReadRequests(method, path, captures, request), [&](const Message& reply) {
    std::string text = path.reply.empty() ? wire::ToJson(reply) + '\n' : TextOf(reply, path.reply);
    if (method.server_streaming()) {
      wanted = responder.Stream({.content_type = kJsonLines, .body = std::move(text)});
    } else {
      response.body = std::move(text);
    }
    return wanted;
  });
  return status.ok() || !wanted ? response : http::AdminErrorResponse(status);
} catch (...) {
  return http::AdminErrorResponse(trident::CurrentFailure(""));
}

class Api {
 public:
  explicit Api(Relay& relay) : relay_(relay), methods_(relay.Methods()), paths_(PathsOf(methods_)) {}

  trident::Cancel Serve(Request& request, const std::shared_ptr<Responder>& responder) const {
    const std::string_view rest = std::string_view(request.path).substr(kRoot.size());
    if (rest.empty() || rest == "/") {
      responder->Respond(request.method == "GET" ? Index() : http::WrongMethod(request, "GET"));
      return nullptr;
    }
    std::string verbs;
    for (const Path& path : paths_) {
      std::optional<Captures> captures = Match(path.pattern, rest);
      if (captures && path.verb == request.method) return Start(path, *std::move(captures), request, responder);
      if (captures) verbs += trident::Cat(verbs.empty() ? "" : ", ", path.verb);
    }
    responder->Respond(verbs.empty() ? http::ErrorResponse(404, trident::Cat("no path ", trident::Quote(request.path),
                                                                             "; GET ", kRoot, " lists them"))
                                     : http::WrongMethod(request, verbs));
    return nullptr;
  }

 private:
  const Method& MethodOf(const Path& path) const {
    return **std::ranges::find(methods_, path.method, &Method::full_name);
  }

  trident::Cancel Start(const Path& path, Captures captures, Request& request,
                        const std::shared_ptr<Responder>& responder) const {
    trident::Cancel cancel = relay_.Start([&method = MethodOf(path), path, captures = std::move(captures), &request,
                                           responder](const Relay::Invoke& invoke) {
      responder->Respond(Run(invoke, method, path, captures, request, *responder));
    });
    if (!cancel) responder->Respond(http::ErrorResponse(429, "too many admin requests are under way"));
    return cancel;
  }

  Response Index() const {
    std::vector<Value> listed;
    listed.reserve(paths_.size());
    for (const Path& path : paths_) {
      const Method& method = MethodOf(path);
      listed.push_back(Value::Map({{"verb", path.verb},
                                   {"path", trident::Cat(kRoot, path.pattern)},
                                   {"method", method.full_name()},
                                   {"fields", FieldNames(*method.input_type())}}));
    }
    return {.content_type = http::kJson, .body = trident::ToJson(Value::Map({{"paths", Value::List(listed)}})) + '\n'};
  }

  Relay& relay_;
  std::vector<const Method*> methods_;
  std::vector<Path> paths_;
};

// Protobuf builds its descriptors when they are first asked for, which most servers never need.
struct LazyApi {
  std::once_flag made;
  std::optional<Api> api;
};

}  // namespace

http::Route AdminRoute(const Access& access, Relay& relay) {
  return {std::string(kRoot) + '*',
          [&access, &relay, lazy = std::make_shared<LazyApi>()](
              Request& request, const std::shared_ptr<Responder>& responder) -> trident::Cancel {
            if (const absl::Status allowed = Access::CheckAdmin(http::CallerOf(access, request)); !allowed.ok()) {
              responder->Respond(http::ErrorResponse(allowed));
              return nullptr;
            }
            std::call_once(lazy->made, [&] { lazy->api.emplace(relay); });
            return lazy->api->Serve(request, responder);
          }};
}

}  // namespace drpc::api
