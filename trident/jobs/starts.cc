// How a run comes to start: on request, or by its schedule.
#include <algorithm>
#include <ranges>
#include <set>

#include "absl/cleanup/cleanup.h"
#include "trident/jobs/runs.h"
#include "trident/text/message.h"
#include "trident/text/queue_full.h"
#include "trident/text/random_name.h"

namespace trident {
namespace {

// The wall clock may be set meanwhile.
constexpr int64_t kLongestSleep = 60'000;

}  // namespace

void Runs::Define(Topology topology, Redefine redefine) {
  std::shared_ptr<const Version> version = std::make_shared<Version>(std::move(topology), std::move(redefine));
  const Lock lock(mutex_);
  version_.swap(version);
  if (active_) PlanSchedules();
}

Runs::Prepared Runs::Prepare(const std::string& job, const Arguments& given, const std::string& working_folder) const {
  Lock lock(mutex_);
  const std::shared_ptr<const Version> version = version_;
  lock.unlock();
  FindJob(*Blueprint::Of(version->topology), job);
  if (!given.empty() && !version->redefine) throw Error(Cat("job ", Quote(job), " takes no arguments"));
  const absl::StatusOr<Topology> topology =
      given.empty() ? version->topology : version->redefine(given, working_folder);
  if (!topology.ok()) throw Error(topology.status());
  const JobPlan& plan = FindJob(*Blueprint::Of(*topology), job);
  plan.Check();
  return {version, std::make_unique<StepCompiler>(Blueprint::Of(*topology), *options_.engine), &plan};
}

void Runs::CheckRoom() const {
  if (deactivated_) throw Error(absl::StatusCode::kUnavailable, "jobs are deactivated");
  if (running_ < options_.max_running) return;
  throw QueueFullError(Cat("the limit of ", options_.max_running, " running jobs is reached"));
}

RunRecord Runs::NewRecord(const JobRequest& request, const JobPlan& job) const {
  RunRecord record{.token = RandomName()};
  if (!request.snapshot.empty()) record = saved_.RunOf(request.snapshot);
  record.status = {.id = runs_.empty() ? 1 : runs_.rbegin()->first + 1,
                   .job = job.name,
                   .arguments = job.options.arguments,
                   .started = options_.now(),
                   .steps = std::move(record.status.steps)};
  record.given = request.arguments;
  record.working_folder = request.working_folder;
  std::set<uint64_t> lanes;
  for (const auto& [id, other] : runs_) {
    if (!other.record.over() && other.record.status.job == job.name) lanes.insert(other.record.lane);
  }
  for (record.lane = 0; lanes.contains(record.lane);) ++record.lane;
  return record;
}

std::optional<JobStatus> Runs::Begin(JobRequest request, std::optional<int64_t> due) {
  const bool restores = !request.snapshot.empty();
  Lock turn = restores ? Lock(saving_) : Lock();
  if (restores) {
    const RunRecord saved = saved_.RunOf(request.snapshot);
    if (saved.status.job != request.job)
      throw Error(Cat("the snapshot ", Quote(request.snapshot), " is of job ", Quote(saved.status.job)));
    if (request.arguments.empty())
      std::tie(request.arguments, request.working_folder) = std::tie(saved.given, saved.working_folder);
  }
  Prepared prepared = Prepare(request.job, request.arguments, request.working_folder);
  const JobPlan& job = *prepared.job;
  prepared.compiler->Check(job);

  Lock lock(mutex_);
  const std::string key = SharedRun::KeyOf(history_, job);
  lock.unlock();
  const std::unique_ptr<SharedRun> shared = SharedRun::Open(history_, prepared.compiler->blueprint(), key, "");
  if (shared == nullptr ? !request.shared_start.empty() : restores) {
    throw Error(
        absl::StatusCode::kFailedPrecondition,
        restores
            ? "a snapshot cannot be put back into a topology with a shared store"
            : Cat("job ", Quote(job.name),
                  " can be shared among servers only through a shared store (redis or postgres); name one server"));
  }

  Leftovers leftovers;
  const absl::Cleanup discard = [&] {
    if (lock.owns_lock()) lock.unlock();
    Discard(leftovers);
  };
  lock.lock();
  Run* last = nullptr;
  for (auto& [id, run] : runs_) {
    const JobStatus& status = run.record.status;
    if (status.job != job.name) continue;
    if (status.arguments == job.options.arguments) last = &run;
    if (due && !run.record.over() && status.state != RunState::kFailed) {
      throw Error(absl::StatusCode::kAlreadyExists, Cat("run ", NameOf(status), " is still ", NameOf(status.state)));
    }
  }
  const bool unfinished = last != nullptr && !last->record.over();
  if (unfinished) {
    JobStatus status = last->Now().status;
    if (request.if_absent && status.state != RunState::kFailed) return status;
    if (last->attempt != nullptr || (restores && !request.again)) {
      throw Error(absl::StatusCode::kAlreadyExists,
                  Cat("run ", NameOf(status), " has the same arguments, and is ", NameOf(status.state)));
    }
  }
  CheckRoom();
  const bool afresh = request.again || due;
  if (!afresh && !unfinished) RefuseIfFilled(request, job);
  std::optional<std::string> token = "";
  if (shared != nullptr) {
    token = shared->Join(job, {request.shared_start, request.again, due, unfinished ? last->record.shared_token : ""});
    if (!token) return std::nullopt;
    if (last != nullptr && !unfinished && last->record.status.state == RunState::kCompleted &&
        last->record.shared_token == *token)
      return last->record.status;
  }
  if (unfinished &&
      (shared != nullptr && !last->record.shared_token.empty() ? last->record.shared_token == *token : !afresh)) {
    RunRecord resumed = last->record;
    resumed.given = request.arguments;
    resumed.working_folder = request.working_folder;
    return Launch(lock, std::move(resumed), std::move(prepared));
  }
  if (unfinished) {
    Leftovers given_up(history_, last->record);
    // The history goes on showing that a scheduled run failed.
    if (!due) Settle(*last, RunState::kCancelled);
    leftovers = std::move(given_up);
  }
  RunRecord record = NewRecord(request, job);
  if (shared != nullptr) std::tie(record.shared_key, record.shared_token) = std::tie(key, *token);
  if (!restores) return Launch(lock, std::move(record), std::move(prepared));
  const uint64_t id = record.status.id;
  const Store::Ticket restored = saved_.Restore(request.snapshot, record);
  runs_[id].record = std::move(record);
  lock.unlock();
  // A step's counts are those on disk.
  history_.Sync(restored);
  return GoOn(id);
}

void Runs::RefuseIfFilled(const JobRequest& request, const JobPlan& job) const {
  const std::vector<std::string> replaced =
      request.snapshot.empty() ? std::vector<std::string>() : saved_.StatesOf(request.snapshot);
  for (const std::string& state : history_.Filled({.job = job.name, .arguments = job.options.arguments})) {
    if (std::ranges::count(replaced, state) == 0) throw AlreadyFilled(job.name, state);
  }
}

absl::StatusOr<JobStatus> Runs::Start(const JobRequest& request) try {
  return Begin(request, std::nullopt).value();
} catch (...) {
  return CurrentFailure("");
}

void Runs::PlanSchedules() {
  const int64_t now = options_.now();
  std::map<std::string, Due> due;
  for (const auto& job : Blueprint::Of(version_->topology)->jobs) {
    const absl::StatusOr<Cron> cron =
        job->options.schedule ? Cron::Parse(*job->options.schedule) : absl::NotFoundError("");
    if (!cron.ok()) continue;
    // A time that has just come is not lost to a new definition.
    const auto before = due_.find(job->name);
    due.emplace(job->name, Due{*cron, cron->Next(before != due_.end() ? std::min(now, before->second.next - 1) : now)});
  }
  due_ = std::move(due);
  if (!due_.empty() && !own_clock_ && !scheduler_.joinable()) scheduler_ = std::thread([this] { FollowSchedules(); });
  replanned_.notify_one();
}

void Runs::FollowSchedules() {
  for (Lock lock(mutex_); !closing_;) {
    int64_t sleep = kLongestSleep;
    for (const auto& [job, due] : due_) sleep = std::min(sleep, due.next - options_.now());
    if (sleep > 0) {
      replanned_.wait_for(lock, std::chrono::milliseconds(sleep));
      continue;
    }
    lock.unlock();
    Tick();
    lock.lock();
  }
}

void Runs::Tick() {
  std::map<std::string, int64_t> jobs;
  Lock lock(mutex_);
  const int64_t now = options_.now();
  for (auto& [job, due] : due_) {
    if (due.next > now) continue;
    jobs[job] = std::exchange(due.next, due.cron.Next(now));
  }
  lock.unlock();
  for (const auto& [job, time] : jobs) {
    try {
      Begin({job}, time);
    } catch (...) {
      options_.log(std::string(CurrentFailure(Cat("job ", Quote(job), " did not start on schedule")).message()));
    }
  }
}

absl::StatusOr<JobStatus> RunJob(const Topology& topology, const std::string& job, JobsOptions options) {
  const absl::StatusOr<std::unique_ptr<Jobs>> jobs = Jobs::Open(std::move(options));
  if (!jobs.ok()) return jobs.status();
  (*jobs)->Define(topology);
  const absl::StatusOr<JobStatus> started = (*jobs)->Start({job});
  return started.ok() ? (*jobs)->Await(started->id) : started;
}

}  // namespace trident
