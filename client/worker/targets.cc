#include "client/worker/targets.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include <cstdlib>
#include <limits>
#include <string>

#include "client/files/file.h"
#include "client/wire/transport.h"
#include "client/worker/protocol.h"

namespace drpc {
namespace {

template <typename Text>
Text OrVariable(Text given, const char* name) {
  const char* value = std::getenv(name);
  return given.empty() && value != nullptr ? Text(value) : given;
}

}  // namespace

bool IsSupervised() { return !OrVariable(std::string(), wire::kWorkerAddressVariable).empty(); }

Target Supervising() {
  const std::string address = OrVariable(std::string(), wire::kWorkerAddressVariable);
  return {{.address = address, .token = OrVariable(std::string(), wire::kWorkerTokenVariable)}, [address] {
            grpc::ChannelArguments arguments;
            wire::Tune([&](const char* name, int value) { arguments.SetInt(name, value); });
            arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, std::numeric_limits<int>::max());
            arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
            return grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments);
          }};
}

absl::StatusOr<std::vector<Target>> TargetsOf(const WorkerOptions& options) {
  std::string servers = OrVariable(options.servers, "DRPC_SERVER");
  if (servers.empty()) servers = "127.0.0.1:3770";
  Credentials credentials = options.credentials;
  credentials.token = OrVariable(credentials.token, "DRPC_TOKEN");
  credentials.ca = OrVariable(credentials.ca, "DRPC_TLS_CA");
  credentials.certificate = OrVariable(credentials.certificate, "DRPC_TLS_CERT");
  credentials.key = OrVariable(credentials.key, "DRPC_TLS_KEY");
  const std::filesystem::path folder = files::DefaultDataDir();
  if (credentials.token.empty() && !folder.empty() && wire::IsLoopback(servers)) {
    credentials.token = files::ReadToken(folder / files::kAdminTokenFile).value_or("");
  }
  const absl::StatusOr<std::vector<wire::Endpoint>> endpoints = wire::ParseEndpoints(servers, credentials);
  if (!endpoints.ok()) return endpoints.status();
  std::vector<Target> targets;
  for (const wire::Endpoint& endpoint : *endpoints) {
    targets.push_back({endpoint, [endpoint] { return endpoint.Connect(); }});
  }
  return targets;
}

}  // namespace drpc
