#include "client/wire/endpoint.h"

#include <arpa/inet.h>
#include <grpcpp/client_context.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "client/wire/pem.h"
#include "client/wire/transport.h"
#include "trident/text.h"

namespace drpc::wire {
namespace {

constexpr int kHastyAnswerMs = 3000;
// Servers refuse pings that come much more often.
constexpr int kHastyKeepaliveMs = kKeepaliveMs / 5;

std::vector<std::string> SplitServers(std::string_view list) {
  std::vector<std::string> servers = absl::StrSplit(absl::string_view(list.data(), list.size()), ',');
  for (std::string& server : servers) absl::StripAsciiWhitespace(&server);
  return servers;
}

bool IsHostAndPort(const std::string& server) {
  const size_t colon = server.rfind(':');
  int port = 0;
  return colon != 0 && colon != std::string::npos && server.find('/') == std::string::npos &&
         absl::SimpleAtoi(server.substr(colon + 1), &port) && port >= 1 && port <= 65'535;
}

bool UsesTls(const Credentials& given) {
  return given.tls || !given.ca.empty() || !given.certificate.empty() || !given.key.empty();
}

absl::StatusOr<std::shared_ptr<grpc::ChannelCredentials>> ChannelCredentialsOf(const Credentials& given) {
  if (!UsesTls(given)) return grpc::InsecureChannelCredentials();
  absl::StatusOr<Pem> pem = ReadPem(given.certificate, given.key, given.ca);
  if (!pem.ok()) return pem.status();
  return grpc::SslCredentials({pem->ca, pem->key, pem->certificate});
}

}  // namespace

std::shared_ptr<grpc::Channel> Endpoint::Connect(Haste haste) const {
  grpc::ChannelArguments arguments;
  Tune([&](const char* name, int value) { arguments.SetInt(name, value); },
       haste == Haste::kAlways ? kHastyKeepaliveMs : kKeepaliveMs);
  if (haste == Haste::kAlways) arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, kHastyAnswerMs);
  // Despite its name, this is how long an attempt to connect may take.
  if (haste != Haste::kNone) arguments.SetInt(GRPC_ARG_MIN_RECONNECT_BACKOFF_MS, kHastyAnswerMs);
  if (!authority.empty()) arguments.SetString(GRPC_ARG_DEFAULT_AUTHORITY, authority);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  // gRPC would send even a call to this machine through $http_proxy.
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  return grpc::CreateCustomChannel("dns:///" + address, channel_credentials, arguments);
}

void Endpoint::Authorize(grpc::ClientContext& context) const {
  if (!token.empty()) context.AddMetadata("authorization", "Bearer " + token);
}

absl::StatusOr<std::vector<Endpoint>> ParseEndpoints(std::string_view servers, const Credentials& credentials) {
  if (!std::ranges::all_of(credentials.token, absl::ascii_isgraph)) {
    return absl::InvalidArgumentError("the token must be printable ASCII characters, with no space");
  }
  const auto channel_credentials = ChannelCredentialsOf(credentials);
  if (!channel_credentials.ok()) return channel_credentials.status();
  std::vector<Endpoint> endpoints;
  for (const std::string& server : SplitServers(servers)) {
    if (!IsHostAndPort(server)) {
      return absl::InvalidArgumentError("the server " + trident::Quote(server) + " is not HOST:PORT");
    }
    if (!credentials.token.empty() && !credentials.plaintext_token && !UsesTls(credentials) && !IsLoopback(server)) {
      return absl::InvalidArgumentError("the token would go to " + trident::Quote(server) +
                                        " in the clear; use TLS, or allow a plaintext token");
    }
    AddDistinct({{server, *channel_credentials, credentials.token}}, endpoints);
  }
  return endpoints;
}

void AddDistinct(const std::vector<Endpoint>& more, std::vector<Endpoint>& all) {
  for (const Endpoint& endpoint : more) {
    if (std::ranges::count(all, endpoint.address, &Endpoint::address) == 0) all.push_back(endpoint);
  }
}

bool IsLoopback(std::string_view servers) {
  return std::ranges::all_of(SplitServers(servers), [](const std::string& server) {
    const std::string host = server.substr(0, server.rfind(':'));
    in_addr v4{};
    if (inet_pton(AF_INET, host.c_str(), &v4) == 1) return ntohl(v4.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    return host == "[::1]" || absl::EqualsIgnoreCase(host, "localhost");
  });
}

std::string CauseOfFailure(const absl::Status& status) {
  const std::string text(status.message());
  const size_t cause = text.rfind(": ");
  return text.empty() ? "it is not a DRPC server" : text.substr(cause == std::string::npos ? 0 : cause + 2);
}

absl::Status CannotReach(const std::vector<std::string>& failures) {
  return absl::UnavailableError("cannot reach " + absl::StrJoin(failures, "; nor "));
}

}  // namespace drpc::wire
