#include "drpc-server/jobs/service.h"

#include <semaphore>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/numbers.h"
#include "client/wire/transport.h"
#include "drpc-server/admin/admin_only.h"
#include "drpc-server/jobs/light_job.h"
#include "drpc/jobs.h"
#include "drpc/v1/jobs.grpc.pb.h"
#include "trident/text/message.h"
#include "trident/text/queue_full.h"

namespace drpc {
namespace {

using grpc::ServerContext;
using trident::Cat;
using trident::Error;
using trident::JobStatus;
using trident::Quote;
using trident::RunState;

constexpr std::chrono::milliseconds kLongestAwait(200);
// Each holds one of the gRPC door's threads, and together they must leave some for all else.
constexpr ptrdiff_t kMostAwaiting = 16;
constexpr ptrdiff_t kMostLightJobs = 200;

void Must(const absl::Status& status) {
  if (trident::IsQueueFull(status)) throw trident::QueueFullError(std::string(status.message()));
  if (!status.ok()) throw Error(status);
}

template <typename T>
T Must(absl::StatusOr<T> result) {
  Must(result.status());
  return *std::move(result);
}

// What DEPLOYMENT.JOB or DEPLOYMENT.JOB:RUN names. It fails by throwing Error.
struct Named {
  Named(const Deployments& deployments, const std::string& name) : deployment(name.substr(0, name.find('.'))) {
    if (deployment == name) throw Error(Cat("name a job as DEPLOYMENT.JOB, not ", Quote(name)));
    job = name.substr(deployment.size() + 1);
    if (const size_t colon = job.find(':'); colon != std::string::npos) {
      if (!absl::SimpleAtoi(job.substr(colon + 1), &number.emplace()))
        throw Error(Cat("a run's number follows the colon in ", Quote(name)));
      job.resize(colon);
    }
    owner = Must(deployments.Find(deployment));
    jobs = Must(owner->jobs().Get());
  }

  uint64_t Run() const {
    if (number) {
      if (Must(jobs->Await(*number, trident::Clock::now())).job == job) return *number;
      throw Error(absl::StatusCode::kNotFound, Cat("run ", *number, " is not of job ", Quote(job)));
    }
    std::optional<uint64_t> newest;
    std::vector<uint64_t> unfinished;
    for (const JobStatus& run : jobs->List()) {
      if (run.job != job) continue;
      newest = run.id;
      if (run.state <= RunState::kSuspended) unfinished.push_back(run.id);
    }
    if (unfinished.size() > 1) {
      throw Error(absl::StatusCode::kFailedPrecondition,
                  Cat("job ", Quote(job), " has ", unfinished.size(), " unfinished runs; name one, such as ",
                      deployment, ".", job, ":", unfinished.back()));
    }
    if (!newest)
      throw Error(absl::StatusCode::kNotFound,
                  Cat("the history has no run of job ", Quote(job), trident::Suggest(job, OtherJobs())));
    return unfinished.empty() ? *newest : unfinished[0];
  }

  std::vector<std::string> OtherJobs() const {
    std::vector<std::string> names = owner->jobs().names();
    std::erase(names, job);
    return names;
  }

  std::string deployment;
  std::string job;
  std::optional<uint64_t> number;
  std::shared_ptr<const Deployment> owner;
  std::shared_ptr<trident::Jobs> jobs;
};

class JobsService final : public v1::Jobs::Service, AdminOnly {
 public:
  JobsService(Gateway& gateway, Deployments& deployments)
      : AdminOnly(gateway.access()), gateway_(gateway), deployments_(deployments) {}

  grpc::Status Start(ServerContext* context, const v1::StartJobRequest* request, v1::JobRun* response) override {
    return AsAdmin(context, [&] {
      const Named named(deployments_, request->job());
      if (named.number) throw Error("name the job without a run's number; `resume` takes that");
      *response = ToProto(Must(named.jobs->Start({named.job,
                                                  {request->arguments().begin(), request->arguments().end()},
                                                  request->working_folder(),
                                                  request->if_absent(),
                                                  request->again(),
                                                  request->snapshot(),
                                                  request->shared_start()})),
                          named.deployment);
    });
  }

  grpc::Status List(ServerContext* context, const v1::ListJobsRequest* request,
                    v1::ListJobsResponse* response) override {
    return AsAdmin(context, [&] {
      const std::string& name = request->name();
      const std::string deployment = name.substr(0, name.find('.'));
      if (!name.empty())
        return AddAll(deployment, *Must(deployments_.Find(deployment)), deployment == name ? "" : name, *response);
      for (const v1::Deployment& one : deployments_.List()) {
        if (const auto found = deployments_.Find(one.name()); found.ok()) AddAll(one.name(), **found, "", *response);
      }
    });
  }

  grpc::Status Status(ServerContext* context, const v1::JobName* request, v1::JobRun* response) override {
    return WithRun(
        context, *request, *response,
        [&](trident::Jobs& jobs, uint64_t id) { return jobs.Await(id, trident::Clock::now()); }, true);
  }

  grpc::Status Await(ServerContext* context, const v1::JobName* request, v1::JobRun* response) override {
    return WithRun(context, *request, *response, [&](trident::Jobs& jobs, uint64_t id) {
      if (!awaiting_.try_acquire()) return jobs.Await(id, trident::Clock::now());
      const absl::Cleanup release = [this] { awaiting_.release(); };
      return jobs.Await(id, trident::Clock::now() + kLongestAwait);
    });
  }

  grpc::Status Suspend(ServerContext* context, const v1::JobName* request, v1::JobRun* response) override {
    return WithRun(context, *request, *response, &trident::Jobs::Suspend);
  }

  grpc::Status Cancel(ServerContext* context, const v1::JobName* request, v1::JobRun* response) override {
    return WithRun(context, *request, *response, &trident::Jobs::Cancel);
  }

  grpc::Status Resume(ServerContext* context, const v1::JobName* request, v1::JobRun* response) override {
    return WithRun(context, *request, *response, &trident::Jobs::Resume);
  }

  grpc::Status Restart(ServerContext* context, const v1::JobName* request, v1::JobRun* response) override {
    return WithRun(context, *request, *response, &trident::Jobs::Restart);
  }

  grpc::Status SaveSnapshot(ServerContext* context, const v1::JobSnapshot* request,
                            v1::JobSnapshot* response) override {
    return AsAdmin(context, [&] {
      const Named named(deployments_, request->job());
      Must(named.jobs->SaveSnapshot(named.Run(), request->name()));
      *response = *request;
    });
  }

  grpc::Status DropSnapshot(ServerContext* context, const v1::JobSnapshot* request,
                            v1::JobSnapshot* response) override {
    return AsAdmin(context, [&] {
      Must(Named(deployments_, request->job()).jobs->DropSnapshot(request->name()));
      *response = *request;
    });
  }

  grpc::Status RunLight(ServerContext* context, const v1::LightJobRequest* request,
                        grpc::ServerWriter<v1::LightJobEvent>* writer) override {
    return AsAdmin(context, [&] {
      if (!light_jobs_.try_acquire())
        throw trident::QueueFullError(Cat("the limit of ", kMostLightJobs, " light jobs is reached"));
      const absl::Cleanup release = [this] { light_jobs_.release(); };
      Must(RunLightJob(
          *request, gateway_, [&](const v1::LightJobEvent& event) { return writer->Write(event); },
          [&] { return deployments_.stopping() || context->IsCancelled(); }));
    });
  }

 private:
  grpc::Status WithRun(ServerContext* context, const v1::JobName& name, v1::JobRun& response,
                       const std::function<absl::StatusOr<JobStatus>(trident::Jobs&, uint64_t)>& act,
                       bool with_skipped = false) const {
    return AsAdmin(context, [&] {
      const Named named(deployments_, name.name());
      const uint64_t id = named.Run();
      response = ToProto(Must(act(*named.jobs, id)), named.deployment);
      if (!with_skipped) return;
      for (const trident::SkippedRow& row : Must(named.jobs->Skipped(id))) *response.add_skipped_rows() = ToProto(row);
    });
  }

  // `only` is a DEPLOYMENT.JOB, or empty.
  static void AddAll(const std::string& name, const Deployment& deployment, const std::string& only,
                     v1::ListJobsResponse& list) {
    const auto jobs = deployment.jobs().Get();
    if (!jobs.ok()) return;
    const auto wanted = [&](const std::string& job) { return only.empty() || only == Cat(name, ".", job); };
    for (const JobStatus& run : (*jobs)->List()) {
      if (wanted(run.job)) *list.add_runs() = ToProto(run, name);
    }
    for (const std::string& job : deployment.jobs().names()) {
      if (wanted(job)) list.add_jobs(Cat(name, ".", job));
    }
    for (const auto& [snapshot, job] : (*jobs)->Snapshots()) {
      if (!wanted(job)) continue;
      v1::JobSnapshot& listed = *list.add_snapshots();
      listed.set_job(Cat(name, ".", job));
      listed.set_name(snapshot);
    }
  }

  Gateway& gateway_;
  Deployments& deployments_;
  std::counting_semaphore<> awaiting_{kMostAwaiting};
  std::counting_semaphore<> light_jobs_{kMostLightJobs};
};

}  // namespace

std::shared_ptr<grpc::Service> MakeJobsService(Gateway& gateway, Deployments& deployments) {
  return std::make_shared<JobsService>(gateway, deployments);
}

}  // namespace drpc
