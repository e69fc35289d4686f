// The jobs of one deployment, whose runs outlast its versions.
#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "drpc-server/deployments/instance.h"
#include "trident/jobs.h"

namespace drpc {

// What one version has of jobs.
struct JobsOfVersion {
  trident::Topology topology;
  trident::Jobs::Redefine redefine;
};

// Changes must take turns; the const methods are safe beside them. It opens no store until a version has jobs.
class DeploymentJobs {
 public:
  // `context` is any version's. `version` is null for one that can have no jobs.
  void Define(const JobsOfVersion* version, const InstanceContext& context);
  void Start();
  void Stop();
  // So that they do not go on by themselves if the deployment comes back.
  void SuspendAll();

  // NOT_FOUND if it has had none.
  absl::StatusOr<std::shared_ptr<trident::Jobs>> Get() const;
  std::vector<std::string> names() const;

 private:
  std::unique_ptr<trident::Dispatcher> dispatcher_;
  mutable std::mutex mutex_;  // Held to write these two, and by the const methods to read them.
  absl::StatusOr<std::shared_ptr<trident::Jobs>> jobs_ = absl::NotFoundError("the deployment has no jobs");
  std::vector<std::string> names_;
};

// Reads the file again for each start that has arguments of its own. Its jobs' standard output goes to the log.
absl::StatusOr<JobsOfVersion> JobsOfFile(const v1::DeployRequest& request, const InstanceContext& context,
                                         const trident::Topology& counted_with);

}  // namespace drpc
