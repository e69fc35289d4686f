#include "drpc-server/deployments/deployment_jobs.h"

#include "drpc-server/gateway/as_admin.h"
#include "drpc-server/gateway/gateway.h"
#include "trident/metrics/meters.h"
#include "trident/text/message.h"
#include "trident/topology_file.h"

namespace drpc {
namespace {

constexpr std::string_view kLogSource = "jobs";

}  // namespace

void DeploymentJobs::Define(const JobsOfVersion* version, const InstanceContext& context) {
  const JobsOfVersion defined = version != nullptr ? *version : JobsOfVersion();
  std::vector<std::string> names = trident::JobNames(defined.topology);
  absl::StatusOr<std::shared_ptr<trident::Jobs>> jobs = Get();
  if (!jobs.ok() && !names.empty()) {
    dispatcher_ = std::make_unique<AsAdmin>(context.gateway);
    const auto log = [log = context.log](std::string_view line) { log->Add(kLogSource, line); };
    const auto changed = [log](const trident::JobStatus& run) {
      log(trident::Cat(run.job, ":", run.id, " ", NameOf(run.state), run.cause.ok() ? "" : ": ",
                       std::string(run.cause.message())));
    };
    jobs = trident::Jobs::Open({.engine = &context.engine,
                                .store = context.store,
                                .dispatcher = dispatcher_.get(),
                                .log = log,
                                .changed = changed});
    if (!jobs.ok()) log(std::string(jobs.status().message()));
    // Until Start.
    if (jobs.ok()) (*jobs)->Deactivate();
  }
  if (jobs.ok()) (*jobs)->Define(defined.topology, defined.redefine);
  const std::lock_guard lock(mutex_);
  jobs_ = std::move(jobs);
  names_ = std::move(names);
}

void DeploymentJobs::Start() {
  if (const auto jobs = Get(); jobs.ok()) (*jobs)->Activate();
}

void DeploymentJobs::Stop() {
  if (const auto jobs = Get(); jobs.ok()) (*jobs)->Deactivate();
}

void DeploymentJobs::SuspendAll() {
  const auto jobs = Get();
  if (!jobs.ok()) return;
  (*jobs)->Deactivate();
  for (const trident::JobStatus& run : (*jobs)->List()) {
    if (run.state == trident::RunState::kWaiting) (*jobs)->Suspend(run.id).IgnoreError();
  }
}

absl::StatusOr<std::shared_ptr<trident::Jobs>> DeploymentJobs::Get() const {
  const std::lock_guard lock(mutex_);
  return jobs_;
}

std::vector<std::string> DeploymentJobs::names() const {
  const std::lock_guard lock(mutex_);
  return names_;
}

absl::StatusOr<JobsOfVersion> JobsOfFile(const v1::DeployRequest& request, const InstanceContext& context,
                                         const trident::Topology& counted_with) {
  trident::TopologyFileOptions deployed = FileOptionsOf(request, context.folder.get());
  deployed.standard_output = [log = context.log](std::string_view text) {
    if (text.ends_with('\n')) text.remove_suffix(1);
    log->Add(kLogSource, text);
  };
  // It keeps the uploaded files for as long as a run may read them.
  const auto redefine = [deployed, counted_with, text = request.topology().text(), folder = context.folder](
                            const trident::Arguments& arguments,
                            const std::string& working_folder) -> absl::StatusOr<trident::Topology> {
    trident::TopologyFileOptions options = deployed;
    for (const auto& [name, value] : arguments) {
      options.arguments[name] = value;
      options.argument_folders[name] = working_folder;
    }
    const absl::StatusOr<trident::TopologyFile> file = trident::ParseTopologyFile(text, options);
    if (!file.ok()) return file.status();
    trident::ShareMeters(counted_with, file->topology);
    return file->topology;
  };
  const absl::StatusOr<trident::Topology> topology = redefine({}, "");
  if (!topology.ok()) return topology.status();
  return JobsOfVersion{*topology, redefine};
}

}  // namespace drpc
