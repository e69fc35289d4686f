#include "trident/jobs/runs.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "absl/cleanup/cleanup.h"
#include "absl/time/clock.h"
#include "trident/text/log.h"
#include "trident/text/message.h"

namespace trident {
namespace {

JobsOptions WithDefaults(JobsOptions options) {
  if (options.engine == nullptr) options.engine = &Engine::Default();
  if (options.store == nullptr) options.store = NewStore({.collide_hashes = options.engine->options().collide_hashes});
  if (!options.log) options.log = Log;
  return options;
}

Error WrongState(const JobStatus& run, std::string_view act) {
  return {absl::StatusCode::kFailedPrecondition,
          Cat("cannot ", act, " run ", NameOf(run), ", which is ", NameOf(run.state))};
}

}  // namespace

std::string_view NameOf(RunState state) {
  constexpr std::array<std::string_view, 6> kNames = {"waiting", "running",   "suspended",
                                                      "failed",  "cancelled", "completed"};
  return kNames[static_cast<size_t>(state)];
}

std::string NameOf(const JobStatus& run) { return Cat(run.job, ":", run.id); }

absl::StatusOr<std::unique_ptr<Jobs>> Jobs::Open(JobsOptions options) try {
  return std::make_unique<Runs>(std::move(options));
} catch (...) {
  return CurrentFailure("");
}

Runs::Runs(JobsOptions options)
    : options_(WithDefaults(std::move(options))), own_clock_(options_.now), history_(options_.store), saved_(history_) {
  if (!own_clock_) options_.now = [] { return absl::ToUnixMillis(absl::Now()); };
  Load();
}

void Runs::Load() {
  const std::vector<RunRecord> stored = history_.Load();
  runs_.clear();
  for (const RunRecord& record : stored) runs_[record.status.id].record = record;
}

Runs::~Runs() {
  Deactivate();
  Lock lock(mutex_);
  closing_ = true;
  replanned_.notify_one();
  lock.unlock();
  for (std::thread* thread : {&scheduler_, &ended_}) {
    if (thread->joinable()) thread->join();
  }
  // Nothing will resume them.
  for (const auto& [id, run] : runs_) {
    if (!options_.store->durable() && !run.record.over()) Discard(Leftovers(history_, run.record));
  }
}

void Runs::Tell(const JobStatus& status) const {
  if (options_.changed) options_.changed(status);
}

Runs::Run& Runs::Get(uint64_t id) const {
  const auto found = runs_.find(id);
  if (found == runs_.end()) throw Error(absl::StatusCode::kNotFound, Cat("the history has no run ", id));
  return found->second;
}

void Runs::Activate() {
  const std::lock_guard turn(switching_);
  Lock lock(mutex_);
  // Its states may have been dropped meanwhile, and its history with them.
  if (std::exchange(deactivated_, false)) Load();
  if (std::exchange(active_, true)) return;
  PlanSchedules();
  std::vector<uint64_t> waiting;
  for (const auto& [id, run] : runs_) {
    if (run.record.status.state == RunState::kWaiting) waiting.push_back(id);
  }
  lock.unlock();
  // One that cannot go on has failed, and its status says why.
  for (const uint64_t id : waiting) Resume(id).IgnoreError();
}

void Runs::Deactivate() {
  const std::lock_guard turn(switching_);
  Lock lock(mutex_);
  active_ = false;
  deactivated_ = true;
  due_.clear();
  std::vector<std::shared_ptr<Attempt>> attempts;
  for (const auto& [id, run] : runs_) {
    if (run.attempt != nullptr) attempts.push_back(run.attempt);
  }
  lock.unlock();
  for (const auto& attempt : std::exchange(attempts, {})) attempt->Stop();
  lock.lock();
  changed_.wait(lock, [this] { return running_ == 0; });
}

JobStatus Runs::Launch(Lock& lock, RunRecord record, Prepared prepared) {
  const uint64_t id = record.status.id;
  const auto attempt =
      std::make_shared<Attempt>(std::move(prepared.compiler), *prepared.job, std::move(record), history_, options_);
  record = attempt->record();
  const Store::Ticket ticket = history_.Save(record);
  std::thread thread([this, id, attempt, version = std::move(prepared.version)] { Serve(id, attempt); });
  runs_[id] = {record, attempt, std::move(thread)};
  ++running_;
  Tell(record.status);
  lock.unlock();
  history_.Sync(ticket);
  return record.status;
}

void Runs::Serve(uint64_t id, std::shared_ptr<Attempt> attempt) {
  std::optional<RunRecord> record;
  Lock lock(mutex_, std::defer_lock);
  try {
    record = attempt->Run();
    lock.lock();
    if (record->status.state == RunState::kRunning) record->status.state = Get(id).halt_as;
    lock.unlock();
    record->status.stopped = options_.now();
    const Leftovers leftovers =
        record->status.state == RunState::kCancelled ? Leftovers(history_, *record) : Leftovers();
    history_.Sync(history_.Save(*record));
    Discard(leftovers);
  } catch (...) {
    record = attempt->record();
    record->status.state = RunState::kFailed;
    record->status.cause.Update(CurrentFailure(""));
  }
  lock.lock();
  Run& run = Get(id);
  run.record = *std::move(record);
  run.attempt = nullptr;
  --running_;
  Tell(run.record.status);
  std::thread before = std::exchange(ended_, std::move(run.thread));
  const std::vector<Leftovers> forgotten = Prune();
  changed_.notify_all();
  lock.unlock();
  for (const Leftovers& leftovers : forgotten) Discard(leftovers);
  if (before.joinable()) before.join();
}

void Runs::Discard(const Leftovers& leftovers) const try {
  const RunRecord& run = leftovers.run();
  // A run that starts from a snapshot may go on with them.
  if (leftovers.empty() ||
      std::ranges::any_of(saved_.List(), [&](const auto& one) { return saved_.RunOf(one.first).token == run.token; }))
    return;
  const Prepared prepared = Prepare(run.status.job, run.given, run.working_folder);
  leftovers.Discard(*prepared.job, *prepared.compiler, options_);
} catch (...) {
  options_.log(std::string(
      CurrentFailure("the unfinished output of run " + NameOf(leftovers.run().status) + " stays").message()));
}

std::vector<Leftovers> Runs::Prune() try {
  if (runs_.size() - running_ <= options_.history) return {};
  std::set<std::string_view> jobs;
  std::vector<uint64_t> old;
  size_t kept = 0;
  for (const auto& [id, run] : runs_ | std::views::reverse) {
    const bool newest = jobs.insert(run.record.status.job).second;
    const bool ended = run.record.over() || run.record.status.state == RunState::kFailed;
    if (ended && ++kept > options_.history && !newest) old.push_back(id);
  }
  std::vector<Leftovers> forgotten;
  for (const uint64_t id : old) {
    if (!Get(id).record.over()) forgotten.emplace_back(history_, Get(id).record);
    history_.Forget(Get(id).record);
    runs_.erase(id);
  }
  return forgotten;
} catch (const Error&) {
  // The store has failed, which each run reports.
  return {};
}

void Runs::StopAttempt(Lock& lock, uint64_t id, RunState as) {
  while (const std::shared_ptr<Attempt> attempt = Get(id).attempt) {
    Get(id).halt_as = as;
    lock.unlock();
    attempt->Stop();
    lock.lock();
    changed_.wait(lock, [&] { return Get(id).attempt != attempt; });
  }
}

Store::Ticket Runs::Settle(Run& run, RunState state) {
  RunRecord record = run.record;
  record.status.state = state;
  if (!record.status.stopped) record.status.stopped = options_.now();
  const Store::Ticket ticket = history_.Save(record);
  run.record = std::move(record);
  Tell(run.record.status);
  changed_.notify_all();
  return ticket;
}

void Runs::SettleShared(const RunRecord& run) const {
  if (run.shared_token.empty()) return;
  const Prepared prepared = Prepare(run.status.job, run.given, run.working_folder);
  const auto shared = SharedRun::Open(history_, prepared.compiler->blueprint(), run.shared_key, run.shared_token);
  if (shared != nullptr) shared->Settle(run.status.state);
}

absl::StatusOr<JobStatus> Runs::Halt(uint64_t id, RunState as) try {
  Lock lock(mutex_);
  StopAttempt(lock, id, as);
  Run& run = Get(id);
  if (run.record.status.state == as) {
    const RunRecord record = run.record;
    lock.unlock();
    SettleShared(record);
    return record.status;
  }
  if (run.record.over() || (as == RunState::kSuspended && run.record.status.state == RunState::kFailed)) {
    throw WrongState(run.record.status, as == RunState::kSuspended ? "suspend" : "cancel");
  }
  const Leftovers leftovers = as == RunState::kCancelled ? Leftovers(history_, run.record) : Leftovers();
  const Store::Ticket ticket = Settle(run, as);
  const RunRecord record = run.record;
  const std::vector<Leftovers> forgotten = Prune();
  lock.unlock();
  history_.Sync(ticket);
  for (const Leftovers& others : forgotten) Discard(others);
  Discard(leftovers);
  SettleShared(record);
  return record.status;
} catch (...) {
  return CurrentFailure("");
}

JobStatus Runs::GoOn(uint64_t id) {
  Lock lock(mutex_);
  const RunRecord before = Get(id).record;
  lock.unlock();
  std::optional<Prepared> prepared;
  absl::Status refusal;
  try {
    if (!before.over()) prepared = Prepare(before.status.job, before.given, before.working_folder);
  } catch (...) {
    refusal = CurrentFailure("");
  }
  lock.lock();
  Run& run = Get(id);
  if (run.attempt != nullptr) return run.Now().status;
  if (run.record.over()) throw WrongState(run.record.status, "resume");
  for (const auto& [other_id, other] : runs_) {
    const JobStatus& status = other.record.status;
    if (other_id > id && status.job == before.status.job && status.arguments == before.status.arguments) {
      refusal =
          absl::FailedPreconditionError(Cat("run ", NameOf(status), " has taken the place of ", NameOf(before.status)));
    }
  }
  CheckRoom();
  try {
    if (!refusal.ok()) throw Error(refusal);
    return Launch(lock, run.record, *std::move(prepared));
  } catch (...) {
    if (!lock.owns_lock() || run.record.status.state != RunState::kWaiting) throw;
    run.record.status.cause = CurrentFailure("");
    Settle(run, RunState::kFailed);
    throw;
  }
}

absl::StatusOr<JobStatus> Runs::Resume(uint64_t id) try { return GoOn(id); } catch (...) {
  return CurrentFailure("");
}

absl::StatusOr<JobStatus> Runs::Restart(uint64_t id) try {
  Lock lock(mutex_);
  Get(id).restarting = true;
  const absl::Cleanup settled = [&] {
    if (!lock.owns_lock()) lock.lock();
    if (runs_.contains(id)) Get(id).restarting = false;
    changed_.notify_all();
  };
  StopAttempt(lock, id, RunState::kWaiting);
  lock.unlock();
  return GoOn(id);
} catch (...) {
  return CurrentFailure("");
}

absl::StatusOr<JobStatus> Runs::Await(uint64_t id, Deadline deadline) const try {
  Lock lock(mutex_);
  const auto settled = [&] { return Get(id).attempt == nullptr && !Get(id).restarting; };
  if (deadline == kNoDeadline) changed_.wait(lock, settled);
  const bool over = changed_.wait_until(lock, deadline, settled);
  JobStatus status = Get(id).Now().status;
  if (!over) status.state = RunState::kRunning;
  return status;
} catch (...) {
  return CurrentFailure("");
}

std::vector<JobStatus> Runs::List() const {
  const Lock lock(mutex_);
  std::vector<JobStatus> all;
  all.reserve(runs_.size());
  for (const auto& [id, run] : runs_) all.push_back(run.Now().status);
  return all;
}

absl::StatusOr<std::vector<SkippedRow>> Runs::Skipped(uint64_t id) const try {
  const absl::StatusOr<JobStatus> status = Await(id, Clock::now());
  if (!status.ok()) return status.status();
  return history_.Skipped(*status);
} catch (...) {
  return CurrentFailure("");
}

absl::Status Runs::SaveSnapshot(uint64_t id, const std::string& name) try {
  const std::lock_guard turn(saving_);
  Lock lock(mutex_);
  const RunRecord run = Get(id).Now();
  lock.unlock();
  if (run.over()) throw WrongState(run.status, "take a snapshot of");
  if (!run.shared_token.empty()) {
    throw Error(absl::StatusCode::kFailedPrecondition, "a run with a shared store has no snapshots; back up the store");
  }
  history_.Sync(saved_.Save(run, name));
  return absl::OkStatus();
} catch (...) {
  return CurrentFailure("");
}

absl::Status Runs::DropSnapshot(const std::string& name) try {
  const std::lock_guard turn(saving_);
  const Leftovers leftovers = saved_.LeftoversOf(name);
  history_.Sync(saved_.Drop(name));
  Lock lock(mutex_);
  const bool needed = std::ranges::any_of(runs_ | std::views::values, [&](const Run& run) {
    return !run.record.over() && run.record.token == leftovers.run().token;
  });
  lock.unlock();
  if (!needed) Discard(leftovers);
  return absl::OkStatus();
} catch (...) {
  return CurrentFailure("");
}

}  // namespace trident
