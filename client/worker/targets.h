// The servers that a worker attaches to.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "client/wire/endpoint.h"
#include "drpc/worker.h"

namespace drpc {

struct Target {
  wire::Endpoint endpoint;
  // Makes a new connection.
  std::function<std::shared_ptr<grpc::Channel>()> connect;
};

// Whether a server runs this process.
bool IsSupervised();
// That server.
Target Supervising();

// Those that `options` or else the environment lists. Each may be a name of several.
absl::StatusOr<std::vector<wire::Endpoint>> ServersOf(const WorkerOptions& options);

}  // namespace drpc
