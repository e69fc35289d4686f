#include "drpc-server/grpc/caller.h"

#include <grpc/grpc_security_constants.h>
#include <grpcpp/client_context.h>
#include <grpcpp/server_context.h>

#include <algorithm>
#include <array>

#include "drpc-server/gateway/secret.h"

namespace drpc {
namespace {

constexpr const char* kInProcess = "drpc-in-process";

std::string_view View(grpc::string_ref text) { return {text.data(), text.size()}; }

// gRPC writes a peer as a URI, in which brackets are escaped. It writes an IPv4-mapped address as IPv4.
bool IsOnThisMachine(const std::string& peer) {
  constexpr std::array kPrefixes = {"ipv4:127.", "ipv6:%5B::1%5D:", "unix:", "unix-abstract:"};
  return std::ranges::any_of(kPrefixes, [&](const char* prefix) { return peer.starts_with(prefix); });
}

const std::string& ProcessSecret() {
  static const std::string secret = NewSecret();
  return secret;
}

bool IsInProcess(const grpc::ServerContext& context) {
  const auto header = context.client_metadata().find(kInProcess);
  return header != context.client_metadata().end() && IsSameSecret(View(header->second), ProcessSecret());
}

}  // namespace

absl::StatusOr<std::string> CallerOf(const Access& access, const grpc::ServerContext& context) {
  const std::shared_ptr<const grpc::AuthContext> connection = context.auth_context();
  const auto property = [&](const char* name) {
    const auto values = connection == nullptr ? std::vector<grpc::string_ref>() : connection->FindPropertyValues(name);
    return values.empty() ? std::string_view() : View(values.front());
  };
  Evidence evidence{.certificate_name = property(GRPC_X509_CN_PROPERTY_NAME)};
  if (const auto header = context.client_metadata().find("authorization"); header != context.client_metadata().end()) {
    evidence.authorization = View(header->second);
    evidence.confidential = property(GRPC_TRANSPORT_SECURITY_TYPE_PROPERTY_NAME) == GRPC_SSL_TRANSPORT_SECURITY_TYPE ||
                            IsOnThisMachine(context.peer()) || IsInProcess(context);
  }
  return access.Identify(evidence);
}

void AuthorizeInProcess(grpc::ClientContext& context, const std::string& token) {
  context.AddMetadata("authorization", "Bearer " + token);
  context.AddMetadata(kInProcess, ProcessSecret());
}

}  // namespace drpc
