// Starts and looks after the jobs of one server. Link drpc::admin.
#pragma once

#include <functional>
#include <string>

#include "drpc/admin.h"
#include "drpc/v1/jobs.pb.h"
#include "trident/jobs.h"

namespace drpc {

// As Admin is. protos/drpc/v1/jobs.proto says what each method does, and how a run is named.
class JobsAdmin {
 public:
  explicit JobsAdmin(Admin admin) : admin_(std::move(admin)) {}

  absl::StatusOr<v1::JobRun> Start(const v1::StartJobRequest& request) const;
  absl::StatusOr<v1::ListJobsResponse> List(const std::string& name = "") const;
  absl::StatusOr<v1::JobRun> Status(const std::string& run) const;
  // Until it is not running. `see` gets it several times a second meanwhile.
  absl::StatusOr<v1::JobRun> Await(const std::string& run,
                                   const std::function<void(const v1::JobRun&)>& see = nullptr) const;

  absl::StatusOr<v1::JobRun> Suspend(const std::string& run) const;
  absl::StatusOr<v1::JobRun> Cancel(const std::string& run) const;
  absl::StatusOr<v1::JobRun> Resume(const std::string& run) const;
  absl::StatusOr<v1::JobRun> Restart(const std::string& run) const;

  absl::StatusOr<v1::JobSnapshot> SaveSnapshot(const std::string& run, const std::string& name) const;
  absl::StatusOr<v1::JobSnapshot> DropSnapshot(const std::string& job, const std::string& name) const;

  // The job is given up if `see` returns false.
  absl::Status RunLight(const v1::LightJobRequest& request,
                        const std::function<bool(const v1::LightJobEvent&)>& see) const;

 private:
  Admin admin_;
};

// `deployment` is empty for a run that has none.
v1::JobRun ToProto(const trident::JobStatus& run, const std::string& deployment = "");
v1::SkippedRow ToProto(const trident::SkippedRow& skipped);

}  // namespace drpc
