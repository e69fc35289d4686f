#include <utility>

#include "client/streams/dead_letters.h"
#include "drpc-server/deployments/deployment_jobs.h"
#include "drpc-server/deployments/instance.h"
#include "drpc-server/gateway/as_admin.h"
#include "drpc-server/gateway/gateway.h"
#include "trident/text.h"
#include "trident/topology_file.h"

namespace drpc {
namespace {

class PlanFunction final : public Function {
 public:
  PlanFunction(std::shared_ptr<const trident::Plan> plan, std::shared_ptr<VersionFolder> folder)
      : folder_(std::move(folder)), plan_(std::move(plan)) {}

  bool writes_state() const override { return plan_->writes_state(); }
  bool writes_local_state() const override { return plan_->writes_local_state(); }
  bool repeatable() const override { return !plan_->writes_state() && !plan_->calls_functions(); }
  trident::Cancel Start(trident::Call call, trident::Done done) override {
    return plan_->Start(std::move(call), std::move(done));
  }

 private:
  std::shared_ptr<VersionFolder> folder_;
  std::shared_ptr<const trident::Plan> plan_;
};

class TopologyInstance final : public Instance {
 public:
  TopologyInstance(trident::Topology definition, std::shared_ptr<trident::CompiledTopology> topology,
                   JobsOfVersion jobs, InstanceContext context)
      : context_(std::move(context)),
        definition_(std::move(definition)),
        topology_(std::move(topology)),
        jobs_(std::move(jobs)),
        as_admin_(context_.gateway) {}

  absl::StatusOr<std::vector<std::string>> AwaitNames(const Abandoned& /*abandoned*/) override {
    std::vector<std::string> names;
    for (const auto& plan : topology_->functions()) names.push_back(plan->name());
    return names;
  }

  absl::Status Prepare(trident::Dispatcher& dispatcher, const Abandoned& abandoned) override {
    AsAdmin own_version(dispatcher);
    trident::OpenOptions options = OpenOptionsOf(context_);
    options.dispatcher = &own_version;
    options.abandoned = abandoned;
    if (absl::Status opened = topology_->Open(std::move(options)); !opened.ok()) return opened;
    streams_ = StreamsOf(*topology_, &as_admin_);
    return absl::OkStatus();
  }

  std::shared_ptr<Function> Serve(const std::string& name) override {
    return std::make_shared<PlanFunction>(*topology_->Find(name), context_.folder);
  }

  Streams* streams() override { return streams_.get(); }
  const JobsOfVersion* jobs() const override { return &jobs_; }
  trident::Report report() const override { return trident::ReportOf(definition_); }

 private:
  InstanceContext context_;
  trident::Topology definition_;
  std::shared_ptr<trident::CompiledTopology> topology_;
  JobsOfVersion jobs_;
  AsAdmin as_admin_;
  std::unique_ptr<Streams> streams_;
};

absl::StatusOr<std::shared_ptr<Instance>> StartWithJobs(const trident::Topology& topology, JobsOfVersion jobs,
                                                        const InstanceContext& context) {
  absl::StatusOr<std::shared_ptr<trident::CompiledTopology>> compiled = topology.Compile(context.engine);
  if (!compiled.ok()) return compiled.status();
  if (!context.resumed) {
    if (const auto checked = trident::CheckJobs(topology, context.engine); !checked.ok()) return checked.status();
  }
  return std::make_shared<TopologyInstance>(topology, *std::move(compiled), std::move(jobs), context);
}

absl::StatusOr<trident::TopologyFile> Parse(const v1::DeployRequest& request, const VersionFolder* folder) {
  return trident::ParseTopologyFile(request.topology().text(), FileOptionsOf(request, folder));
}

}  // namespace

trident::TopologyFileOptions FileOptionsOf(const v1::DeployRequest& request, const VersionFolder* folder) {
  const v1::TopologySource& source = request.topology();
  trident::TopologyFileOptions options{.arguments = {request.arguments().begin(), request.arguments().end()},
                                       .folder = source.folder(),
                                       .working_folder = source.working_folder()};
  if (!source.path().empty()) options.path = source.path();
  if (folder != nullptr) options.uploaded_folder = folder->files();
  options.environment = [values = source.environment()](const std::string& name) {
    const auto found = values.find(name);
    return found == values.end() ? std::nullopt : std::optional(found->second);
  };
  return options;
}

trident::OpenOptions OpenOptionsOf(const InstanceContext& context) {
  trident::OpenOptions options{.store = context.store, .check_positions = !context.resumed};
  options.log = [log = context.log, source = "v" + std::to_string(context.version)](std::string_view line) {
    log->Add(source, line);
  };
  options.dead_letters = DeadLettersIn(context.dead_letters);
  return options;
}

absl::StatusOr<std::shared_ptr<Instance>> StartTopology(const trident::Topology& topology,
                                                        const InstanceContext& context) {
  return StartWithJobs(topology, {topology}, context);
}

absl::StatusOr<std::shared_ptr<Instance>> StartTopologyFile(const v1::DeployRequest& request,
                                                            const InstanceContext& context) {
  const absl::StatusOr<trident::TopologyFile> file = Parse(request, context.folder.get());
  if (!file.ok()) return file.status();
  for (const std::string& listed : file->files) {
    if (std::filesystem::exists(context.folder->files() / trident::UploadedPath(listed))) continue;
    return absl::InvalidArgumentError(request.topology().path() + ": `files` lists " + trident::Quote(listed) +
                                      ", which was not uploaded");
  }
  absl::StatusOr<JobsOfVersion> jobs =
      trident::JobNames(file->topology).empty() ? JobsOfVersion() : JobsOfFile(request, context, file->topology);
  if (!jobs.ok()) return jobs.status();
  return StartWithJobs(file->topology, *std::move(jobs), context);
}

absl::StatusOr<std::string> NameOf(const v1::DeployRequest& request) {
  if (!request.name().empty() || !request.has_topology()) return request.name();
  const absl::StatusOr<trident::TopologyFile> file = Parse(request, nullptr);
  if (!file.ok()) return file.status();
  return file->name;
}

}  // namespace drpc
