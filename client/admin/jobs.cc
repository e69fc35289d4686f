#include "drpc/jobs.h"

#include <thread>

#include "client/admin/rpc.h"
#include "drpc/v1/jobs.grpc.pb.h"

namespace drpc {
namespace {

using Stub = v1::Jobs::Stub;

// A server that has many waiting for it answers them at once.
constexpr std::chrono::milliseconds kLeastBetweenAsks(100);

v1::JobSnapshot SnapshotOf(const std::string& job, const std::string& name) {
  auto snapshot = Named<v1::JobSnapshot>(name);
  snapshot.set_job(Named(job).name());
  return snapshot;
}

}  // namespace

absl::StatusOr<v1::JobRun> JobsAdmin::Start(const v1::StartJobRequest& request) const {
  return Admin::Rpc::Unary(*admin_.target_, &Stub::Start, request);
}

absl::StatusOr<v1::ListJobsResponse> JobsAdmin::List(const std::string& name) const {
  return Admin::Rpc::Unary(*admin_.target_, &Stub::List, Named<v1::ListJobsRequest>(name));
}

absl::StatusOr<v1::JobRun> JobsAdmin::Status(const std::string& run) const {
  return Admin::Rpc::Unary(*admin_.target_, &Stub::Status, Named<v1::JobName>(run));
}

absl::StatusOr<v1::JobRun> JobsAdmin::Await(const std::string& run,
                                            const std::function<void(const v1::JobRun&)>& see) const {
  for (auto name = Named<v1::JobName>(run);;) {
    const trident::Deadline again = trident::Clock::now() + kLeastBetweenAsks;
    absl::StatusOr<v1::JobRun> now = Admin::Rpc::Unary(*admin_.target_, &Stub::Await, name);
    if (!now.ok() || now->state() != NameOf(trident::RunState::kRunning)) return now;
    if (see) see(*now);
    name.set_name(now->name());
    std::this_thread::sleep_until(again);
  }
}

absl::StatusOr<v1::JobRun> JobsAdmin::Suspend(const std::string& run) const {
  return Admin::Rpc::Unary(*admin_.target_, &Stub::Suspend, Named<v1::JobName>(run));
}

absl::StatusOr<v1::JobRun> JobsAdmin::Cancel(const std::string& run) const {
  return Admin::Rpc::Unary(*admin_.target_, &Stub::Cancel, Named<v1::JobName>(run));
}

absl::StatusOr<v1::JobRun> JobsAdmin::Resume(const std::string& run) const {
  return Admin::Rpc::Unary(*admin_.target_, &Stub::Resume, Named<v1::JobName>(run));
}

absl::StatusOr<v1::JobRun> JobsAdmin::Restart(const std::string& run) const {
  return Admin::Rpc::Unary(*admin_.target_, &Stub::Restart, Named<v1::JobName>(run));
}

absl::StatusOr<v1::JobSnapshot> JobsAdmin::SaveSnapshot(const std::string& run, const std::string& name) const {
  return Admin::Rpc::Unary(*admin_.target_, &Stub::SaveSnapshot, SnapshotOf(run, name));
}

absl::StatusOr<v1::JobSnapshot> JobsAdmin::DropSnapshot(const std::string& job, const std::string& name) const {
  return Admin::Rpc::Unary(*admin_.target_, &Stub::DropSnapshot, SnapshotOf(job, name));
}

absl::Status JobsAdmin::RunLight(const v1::LightJobRequest& request,
                                 const std::function<bool(const v1::LightJobEvent&)>& see) const {
  return Admin::Rpc::Download(*admin_.target_, &Stub::RunLight, request, see);
}

}  // namespace drpc
