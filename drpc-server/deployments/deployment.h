// One named deployment: its stored versions, and the one that runs.
#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "drpc-server/deployments/deployment_jobs.h"
#include "drpc-server/deployments/instance.h"
#include "drpc-server/deployments/storage.h"
#include "drpc-server/gateway/gateway.h"
#include "drpc-server/states/stores.h"

namespace drpc {

// Changes must take turns; the const methods are safe beside them. A change that fails, or throws as Storage does,
// changes nothing.
class Deployment {
 public:
  struct Host {
    Gateway& gateway;
    Workers& workers;
    Storage& storage;
    Stores& stores;
    // While the server is starting, streams wait, as the functions that they call may not be there yet.
    const bool& starting;
  };

  // A stored one holds its functions' names from now on, and serves once it has been resumed.
  Deployment(const Host& host, std::string name, storage::Deployment record);

  absl::Status Deploy(const v1::DeployRequest& request, const std::shared_ptr<VersionFolder>& folder,
                      const Abandoned& abandoned);
  absl::Status Deploy(const trident::Topology& topology);
  absl::Status Rollback(uint64_t number, const Abandoned& abandoned);
  absl::Status Activate(const Abandoned& abandoned);
  absl::Status Deactivate();
  void Undeploy();

  // Starts the stored version, unless it runs. A program need not have become ready for that, as it is restarted until
  // it does; AwaitReady waits a while for it.
  absl::Status Resume(const Abandoned& abandoned);
  void AwaitReady(const Abandoned& abandoned) const;

  // These go for its jobs too. Starting does nothing unless it is active.
  void StartStreams(const Abandoned& abandoned);
  void StopStreams();
  // The one that serves, or null.
  std::shared_ptr<Instance> instance() const;
  const DeploymentJobs& jobs() const { return jobs_; }

  const std::string& name() const { return name_; }
  // False until a first deploy has succeeded.
  bool exists() const;
  // Whether deploying this, with no files, would repeat the current version.
  bool IsCurrent(const v1::DeployRequest& request) const;
  v1::Deployment Describe() const;
  const std::shared_ptr<Log>& log() const { return log_; }

 private:
  struct State {
    storage::Deployment record;
    // Null if the stored version has not been started.
    std::shared_ptr<Instance> instance;
    std::vector<std::string> functions;
    bool active = true;
    bool embedded = false;
    std::string failure;
  };

  InstanceContext ContextFor(uint64_t version, std::shared_ptr<VersionFolder> folder, bool resumed = false) const;
  absl::StatusOr<std::shared_ptr<Instance>> Start(const storage::Version& version, bool resumed) const;
  // Waits until `next.instance` can serve, and makes it the one that does.
  absl::Status Promote(State next, const Abandoned& abandoned, const std::shared_ptr<VersionFolder>& added = nullptr);
  absl::Status Switch(State next, const Abandoned& abandoned, const std::shared_ptr<VersionFolder>& added = nullptr);
  absl::Status Logged(absl::Status status, const std::string& change) const;

  Host host_;
  std::string name_;
  std::shared_ptr<Log> log_;
  // Held to write `state_`, and by the const methods to read it.
  mutable std::mutex mutex_;
  State state_;
  DeploymentJobs jobs_;
};

}  // namespace drpc
