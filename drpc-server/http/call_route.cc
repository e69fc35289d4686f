#include <algorithm>
#include <chrono>
#include <utility>

#include "drpc-server/gateway/failure.h"
#include "drpc-server/gateway/gateway.h"
#include "drpc-server/http/route.h"
#include "trident/text.h"
#include "trident/trace.h"

namespace drpc::http {
namespace {

constexpr std::string_view kPrefix = "/drpc/";

struct NamedCall {
  std::string function;
  trident::Call call;
};

absl::Status ReadOptions(const Headers& headers, trident::Call& call) {
  if (const std::string_view given = headers["drpc-timeout"]; !given.empty()) {
    const absl::StatusOr<std::chrono::nanoseconds> timeout = trident::ParseDuration(given);
    if (!timeout.ok()) return absl::InvalidArgumentError("Drpc-Timeout: " + std::string(timeout.status().message()));
    call.deadline = trident::Clock::now() + std::min<std::chrono::nanoseconds>(*timeout, std::chrono::years(1));
  }
  if (const std::string_view given = headers["traceparent"]; !given.empty())
    trident::ReadTraceparent(given, call.trace);
  const std::string_view bytes = headers["drpc-bytes"];
  call.bytes = bytes == "true";
  if (call.bytes || bytes.empty() || bytes == "false") return absl::OkStatus();
  return absl::InvalidArgumentError("Drpc-Bytes: " + trident::Quote(bytes) + " is neither true nor false");
}

// Still percent-encoded.
std::string_view NameIn(const Request& request) {
  const std::string_view rest = std::string_view(request.path).substr(kPrefix.size());
  return rest.substr(0, rest.find('/'));
}

// Counts a call that cannot be handed to the gateway.
absl::Status Refuse(const Gateway& gateway, const Request& request, const absl::Status& why) {
  trident::Call call;
  trident::ReadTraceparent(request.headers["traceparent"], call.trace);
  return gateway.Refuse(PercentDecode(NameIn(request)).value_or(""), call, why);
}

void RefuseLongBody(const Gateway& gateway, const Request& request, Response& refusal) {
  const absl::Status why = Fail(Failure::kOverLimit, "the body is over the limit (max-args-bytes)");
  refusal.headers.emplace_back("X-Request-Id", trident::RequestIdOf(Refuse(gateway, request, why)));
}

absl::StatusOr<NamedCall> ReadCall(const Access& access, Request& request) {
  const std::string_view rest = std::string_view(request.path).substr(kPrefix.size());
  const std::string_view name = NameIn(request);
  std::optional<std::string> function = PercentDecode(name);
  std::optional<std::string> args = PercentDecode(rest.substr(std::min(name.size() + 1, rest.size())));
  if (!function || !args) return absl::InvalidArgumentError("the path has a % without two hex digits; write it as %25");
  const bool posted = request.method == "POST";
  if (!(posted ? *args : request.body).empty()) {
    return absl::InvalidArgumentError("the argument is the body of a POST, or the end of the path of a GET");
  }
  NamedCall named{*std::move(function), {.args = std::move(posted ? request.body : *args)}};
  if (absl::Status read = ReadOptions(request.headers, named.call); !read.ok()) return read;
  if (access.restricts_calls()) {
    absl::StatusOr<std::string> caller = CallerOf(access, request);
    if (!caller.ok()) return caller.status();
    named.call.caller = *std::move(caller);
  }
  return named;
}

Response ResponseOf(absl::StatusOr<trident::Reply>&& reply) {
  if (!reply.ok()) {
    Response error = ErrorResponse(reply.status());
    error.headers.emplace_back("X-Request-Id", trident::RequestIdOf(reply.status()));
    return error;
  }
  return {.content_type = reply->bytes ? "application/octet-stream" : kText,
          .body = std::move(reply->text),
          .request_id = reply->request_id};
}

trident::Cancel Execute(Gateway& gateway, Request& request, std::shared_ptr<Responder> responder) {
  const bool read_only = request.method == "GET";
  if (!read_only && request.method != "POST") {
    responder->Respond(WrongMethod(request, "GET, HEAD, POST"));
    return nullptr;
  }
  trident::Done done = [responder = std::move(responder)](absl::StatusOr<trident::Reply>&& reply) {
    responder->Respond(ResponseOf(std::move(reply)));
  };
  absl::StatusOr<NamedCall> named = ReadCall(gateway.access(), request);
  if (!named.ok()) {
    done(Refuse(gateway, request, named.status()));
    return nullptr;
  }
  return read_only ? gateway.DispatchReadOnly(named->function, std::move(named->call), std::move(done))
                   : gateway.Dispatch(named->function, std::move(named->call), std::move(done));
}

}  // namespace

Route CallRoute(Gateway& gateway) {
  return {std::string(kPrefix) + '*', std::bind_front(Execute, std::ref(gateway)),
          std::bind_front(RefuseLongBody, std::cref(gateway))};
}

}  // namespace drpc::http
