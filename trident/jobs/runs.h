// The runs of one store. runs.cc has their life, and starts.cc how one comes to start.
#pragma once

#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <thread>

#include "trident/jobs/attempt.h"
#include "trident/jobs/cron.h"
#include "trident/jobs/leftovers.h"
#include "trident/jobs/snapshots.h"

namespace trident {

class Runs final : public Jobs {
 public:
  // Throws Error.
  explicit Runs(JobsOptions options);
  ~Runs() override;

  void Define(Topology topology, Redefine redefine) override;
  void Activate() override;
  void Deactivate() override;
  void Tick() override;
  absl::StatusOr<JobStatus> Start(const JobRequest& request) override;
  absl::StatusOr<JobStatus> Suspend(uint64_t id) override { return Halt(id, RunState::kSuspended); }
  absl::StatusOr<JobStatus> Cancel(uint64_t id) override { return Halt(id, RunState::kCancelled); }
  absl::StatusOr<JobStatus> Resume(uint64_t id) override;
  absl::StatusOr<JobStatus> Restart(uint64_t id) override;
  absl::StatusOr<JobStatus> Await(uint64_t id, Deadline deadline) const override;
  std::vector<JobStatus> List() const override;
  absl::StatusOr<std::vector<SkippedRow>> Skipped(uint64_t id) const override;
  absl::Status SaveSnapshot(uint64_t id, const std::string& name) override;
  absl::Status DropSnapshot(const std::string& name) override;
  std::map<std::string, std::string> Snapshots() const override { return saved_.List(); }

 private:
  using Lock = std::unique_lock<std::mutex>;

  struct Version {
    Topology topology;
    Redefine redefine;
  };

  // A job as a run's arguments make it.
  struct Prepared {
    std::shared_ptr<const Version> version;
    std::unique_ptr<StepCompiler> compiler;
    const JobPlan* job;
  };

  struct Run {
    RunRecord Now() const { return attempt != nullptr ? attempt->record() : record; }

    // While it has an attempt, that has the newer one, and only its thread changes this.
    RunRecord record;
    std::shared_ptr<Attempt> attempt;
    std::thread thread;
    // What it becomes if its attempt is stopped.
    RunState halt_as = RunState::kWaiting;
    // Whoever restarts it will start it again at once, so it has not settled.
    bool restarting = false;
  };

  struct Due {
    Cron cron;
    int64_t next;
  };

  // These throw Error, and those with a lock need it held.
  Prepared Prepare(const std::string& job, const Arguments& given, const std::string& working_folder) const;
  // `due` is the time of a start by the schedule. None if other servers have dealt with that time.
  std::optional<JobStatus> Begin(JobRequest request, std::optional<int64_t> due);
  RunRecord NewRecord(const JobRequest& request, const JobPlan& job) const;
  void RefuseIfFilled(const JobRequest& request, const JobPlan& job) const;
  // Tells the other servers that it has been suspended or cancelled here.
  void SettleShared(const RunRecord& run) const;
  JobStatus Launch(Lock& lock, RunRecord record, Prepared prepared);
  void CheckRoom() const;
  JobStatus GoOn(uint64_t id);
  void StopAttempt(Lock& lock, uint64_t id, RunState as);
  Store::Ticket Settle(Run& run, RunState state);
  Run& Get(uint64_t id) const;
  void Load();
  // Returns what the runs that it forgets have left, to be discarded without the lock.
  std::vector<Leftovers> Prune();

  absl::StatusOr<JobStatus> Halt(uint64_t id, RunState as);
  void Discard(const Leftovers& leftovers) const;
  void Serve(uint64_t id, std::shared_ptr<Attempt> attempt);
  void FollowSchedules();
  void PlanSchedules();
  void Tell(const JobStatus& status) const;

  JobsOptions options_;
  const bool own_clock_;
  const History history_;
  const SavedRuns saved_;

  std::mutex switching_;  // Activate and Deactivate take turns.
  std::mutex saving_;     // So do those who change or restore snapshots.

  mutable std::mutex mutex_;  // Guards all below.
  mutable std::condition_variable changed_;
  std::shared_ptr<const Version> version_ = std::make_shared<Version>();
  mutable std::map<uint64_t, Run> runs_;
  size_t running_ = 0;
  bool active_ = false;
  bool deactivated_ = false;
  // Each thread that ends joins the one before.
  std::thread ended_;
  std::map<std::string, Due> due_;
  std::condition_variable replanned_;
  std::thread scheduler_;
  bool closing_ = false;
};

// "tally:3".
std::string NameOf(const JobStatus& run);

}  // namespace trident
