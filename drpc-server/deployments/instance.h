// One version of a deployment, as it runs.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/streams/streams.h"
#include "drpc-server/deployments/log.h"
#include "drpc-server/deployments/storage.h"
#include "drpc-server/gateway/function.h"
#include "drpc/v1/admin.pb.h"
#include "trident/metrics.h"

namespace trident {
class Topology;
struct TopologyFileOptions;
}  // namespace trident

namespace drpc {

class Gateway;
class Workers;
struct JobsOfVersion;

// Whether whoever asked for a slow change has stopped waiting for it.
using Abandoned = std::function<bool()>;

// Its functions keep alive whatever they need, so their calls outlast it.
class Instance {
 public:
  virtual ~Instance() = default;

  // The slow parts of starting come in this order. The second has the dispatcher that the functions' calls will have.
  virtual absl::StatusOr<std::vector<std::string>> AwaitNames(const Abandoned& abandoned) = 0;
  virtual absl::Status Prepare(trident::Dispatcher& /*dispatcher*/, const Abandoned& /*abandoned*/) {
    return absl::OkStatus();
  }

  virtual std::shared_ptr<Function> Serve(const std::string& name) = 0;
  // Null if it has none. Asked for once it is prepared.
  virtual Streams* streams() { return nullptr; }
  virtual const JobsOfVersion* jobs() const { return nullptr; }
  virtual void Describe(v1::Deployment& /*status*/) const {}
  virtual trident::Report report() const = 0;
};

struct InstanceContext {
  Gateway& gateway;
  trident::Engine& engine;
  Workers& workers;
  std::string deployment;
  uint64_t version = 0;
  // Null for a topology of the server's own program.
  std::shared_ptr<VersionFolder> folder;
  std::shared_ptr<Log> log;
  std::shared_ptr<trident::Store> store;
  // Empty if nothing is kept on disk.
  std::filesystem::path dead_letters;
  // It served before the server last stopped, so it is not checked as a new version is.
  bool resumed = false;
};

absl::StatusOr<std::shared_ptr<Instance>> StartTopology(const trident::Topology& topology,
                                                        const InstanceContext& context);
absl::StatusOr<std::shared_ptr<Instance>> StartTopologyFile(const v1::DeployRequest& request,
                                                            const InstanceContext& context);
absl::StatusOr<std::shared_ptr<Instance>> StartProgram(const v1::DeployRequest& request,
                                                       const InstanceContext& context);

// How the server reads a topology file that has been deployed.
trident::TopologyFileOptions FileOptionsOf(const v1::DeployRequest& request, const VersionFolder* folder);
// Its store, log and dead letters.
trident::OpenOptions OpenOptionsOf(const InstanceContext& context);

// The request's own name, or else its topology file's.
absl::StatusOr<std::string> NameOf(const v1::DeployRequest& request);

}  // namespace drpc
