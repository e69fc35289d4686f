#include "client/worker/targets.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include <limits>
#include <string>

#include "client/wire/defaults.h"
#include "client/wire/transport.h"
#include "client/worker/protocol.h"

namespace drpc {

bool IsSupervised() { return !wire::Variable(wire::kWorkerAddressVariable).empty(); }

Target Supervising() {
  const std::string address = wire::Variable(wire::kWorkerAddressVariable);
  return {{.address = address, .token = wire::Variable(wire::kWorkerTokenVariable)}, [address] {
            grpc::ChannelArguments arguments;
            wire::Tune([&](const char* name, int value) { arguments.SetInt(name, value); });
            arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, std::numeric_limits<int>::max());
            arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
            return grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments);
          }};
}

absl::StatusOr<std::vector<wire::Endpoint>> ServersOf(const WorkerOptions& options) {
  const std::string servers = options.servers.empty() ? wire::DefaultServers() : options.servers;
  return wire::ParseEndpoints(servers, wire::WithDefaults(options.credentials, servers));
}

}  // namespace drpc
