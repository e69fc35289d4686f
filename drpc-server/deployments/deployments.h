// Turns topologies into the gateway's functions.
#pragma once

#include <map>
#include <mutex>
#include <span>
#include <string>

#include "absl/status/status.h"
#include "drpc-server/gateway/gateway.h"

namespace trident {
class Topology;
}

namespace drpc {

// Safe to share between threads. Changes take turns, and one that fails changes nothing.
class Deployments {
 public:
  explicit Deployments(Gateway& gateway) : gateway_(gateway) {}

  absl::Status Deploy(const std::string& name, const trident::Topology& topology);
  absl::Status DeployFile(const std::string& path, const std::map<std::string, std::string>& arguments);
  // Stops at the first error. Two files of one name are an error, as the second would silently replace the first.
  absl::Status DeployFiles(std::span<const std::string> paths);
  absl::Status Undeploy(const std::string& name);

 private:
  Gateway& gateway_;
  std::mutex mutex_;
};

}  // namespace drpc
