// Jobs: flows of steps that end, and that go on from their last commit. docs/jobs.md is the manual.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "trident/topology.h"

namespace trident {

using Arguments = std::map<std::string, std::string>;

struct StepOptions {
  // The rows in a batch; by default the whole input is one.
  std::optional<size_t> chunk;
  // Runs the step as this many slices of its input, side by side.
  size_t partitions = 1;
  // Sets aside up to this many bad rows, in all partitions and attempts together.
  std::optional<uint64_t> skip_limit;
  OnError on_error = {.then = OnError::Then::kFail};
  Guarantee guarantee = Guarantee::kExactlyOnce;
};

struct Schedule {
  // Five fields, or six with the seconds first.
  std::string cron;
  std::string zone = "UTC";
};

struct JobOptions {
  // For each attempt.
  std::optional<std::chrono::milliseconds> timeout;
  std::optional<Schedule> schedule;
  bool suspend_on_failure = false;
  // What the job was built from. A run only resumes, or repeats, one with equal arguments.
  Arguments arguments;
  // In a topology with a shared store: whether servers that start it take part in one run, or each has its own.
  bool shared = true;
};

struct FlowPlan;
struct JobPlan;

// Steps that run one after another. Copies describe the same flow.
class JobFlow {
 public:
  // The name is distinct within the job.
  Stream Step(std::string name, SourceSpec source, StepOptions options = {}) const;
  // Flows that run side by side. If one fails, the others still run to their end.
  std::vector<JobFlow> Split(size_t branches) const;

 private:
  friend class Job;

  JobFlow(Topology topology, FlowPlan* flow) : topology_(std::move(topology)), flow_(flow) {}

  Topology topology_;
  FlowPlan* flow_;
};

// Adds a job to a topology. Topology::Compile leaves jobs out: CheckJobs checks them, and Jobs runs them.
class Job : public JobFlow {
 public:
  Job(const Topology& topology, std::string name, JobOptions options = {});

  // Runs from its start each time that the job fails.
  JobFlow OnFailure() const;

 private:
  Job(const Topology& topology, JobPlan& plan);

  JobPlan* plan_;
};

// For a step of Job::OnFailure: one row, with the fields `job`, `run`, `step` and `cause`.
SourceSpec FailureSource();

// The end of the input, a row, or one that could not be read.
using Item = std::variant<std::monostate, Row, BadRow>;
using ReadItem = std::function<Item()>;

struct ReaderStart {
  // How many items of this slice have been committed. The reader goes on after them.
  uint64_t items = 0;
  size_t partition = 0;
  size_t partitions = 1;
};

// A source that reads an item at a time. `open` must give the same items, in the same order, each time.
SourceSpec ItemReader(Schema schema, std::function<ReadItem(const ReaderStart&)> open);
// For Stream::Apply: maps each row to `out`, and counts as filtered those whose first field is then null.
std::function<Stream(const Stream&)> ItemProcessor(Fields in, Function process, Fields out);
// A sink that gets the rows of each chunk at once, as it commits; partitions call it side by side. After a crash a
// chunk may come again, with the same `writer` and `id` if the delivery is kTransactional.
SinkSpec ItemWriter(std::function<void(const Table& rows, const BatchInfo& chunk)> write,
                    Delivery delivery = Delivery::kAtLeastOnce);

// kWaiting is for a step that has not begun, and for a run that will go on once its Jobs is active.
enum class RunState : uint8_t { kWaiting, kRunning, kSuspended, kFailed, kCancelled, kCompleted };

// Such as "completed".
std::string_view NameOf(RunState state);

// A step, or one partition of it.
struct StepStatus {
  // Such as "load", or "load[2/4]".
  std::string name;
  RunState state = RunState::kWaiting;
  // In all attempts together.
  std::chrono::microseconds time{0};
  StreamCounts counts;
  // While it runs, as in SourceProgress.
  uint64_t done = 0;
  uint64_t total = 0;
};

// One run of a job.
struct JobStatus {
  // Counts from 1 in a store.
  uint64_t id = 0;
  std::string job;
  Arguments arguments;
  RunState state = RunState::kWaiting;
  // Why it failed or suspended itself, and in which step.
  absl::Status cause;
  std::string failed_step;
  // Epoch milliseconds: when it first started, and when it last stopped.
  int64_t started = 0;
  std::optional<int64_t> stopped;
  uint64_t attempts = 0;
  std::vector<StepStatus> steps;
};

struct SkippedRow {
  std::string step;
  BadRow row;
};

struct JobRequest {
  std::string job;
  // These two go to the Redefine of Jobs::Define.
  Arguments arguments;
  std::string working_folder;
  // A run with these arguments that is under way or suspended is returned as it is.
  bool if_absent = false;
  // Starts afresh: it cancels a run that could be resumed, and adds to states that an earlier one has filled.
  bool again = false;
  // Puts back this snapshot's states, and goes on from its positions.
  std::string snapshot;
  // The same random text for all servers that are asked together, which then take part in one run, even if it ends
  // before the last is asked. With it, a topology that has no shared store is refused.
  std::string shared_start;
};

struct JobsOptions {
  // By default Engine::Default(). It must outlive the Jobs, as must the dispatcher.
  Engine* engine = nullptr;
  // By default one of its own, in memory. One Jobs at a time may use a store.
  std::shared_ptr<Store> store;
  // Serves `call` steps. Without one they reach the topology's own functions.
  Dispatcher* dispatcher = nullptr;
  // As in OpenOptions.
  std::function<int64_t()> now;
  std::function<void(std::string_view line)> log;
  // Hears that a run has started or stopped, on any thread. It must not call the Jobs.
  std::function<void(const JobStatus&)> changed;
  // How many runs are remembered, besides each job's newest and those under way or suspended.
  size_t history = 1000;
  size_t max_running = 1000;
};

// Runs the jobs of a topology, and keeps their history in a store. Safe to share between threads. A change is on disk
// when its method returns.
class Jobs {
 public:
  using Redefine = std::function<absl::StatusOr<Topology>(const Arguments&, const std::string& working_folder)>;

  static absl::StatusOr<std::unique_ptr<Jobs>> Open(JobsOptions options = {});
  // Deactivates it.
  virtual ~Jobs() = default;

  // For runs that start or resume from now on. `redefine` builds the topology with a request's arguments, and is kept
  // for as long as any of those is under way.
  virtual void Define(Topology topology, Redefine redefine = nullptr) = 0;
  // Resumes the runs that are waiting, such as after a crash, and follows the schedules. Before that, it runs only what
  // it is asked to.
  virtual void Activate() = 0;
  // Stops all runs, which then wait. Until it is activated again, it starts none.
  virtual void Deactivate() = 0;
  // Starts the jobs whose time has come. It does so by itself, unless the clock is your own.
  virtual void Tick() = 0;

  // If the job's last run with these arguments has failed, is suspended or waits, it resumes that one.
  virtual absl::StatusOr<JobStatus> Start(const JobRequest& request) = 0;
  // These return once the run has settled. Suspending drops the chunk that is under way.
  virtual absl::StatusOr<JobStatus> Suspend(uint64_t id) = 0;
  virtual absl::StatusOr<JobStatus> Cancel(uint64_t id) = 0;
  // A suspended or failed run goes on from its last commit. Restart first stops one that is under way.
  virtual absl::StatusOr<JobStatus> Resume(uint64_t id) = 0;
  virtual absl::StatusOr<JobStatus> Restart(uint64_t id) = 0;

  // Waits until the run is not running, or until the deadline.
  virtual absl::StatusOr<JobStatus> Await(uint64_t id, Deadline deadline = kNoDeadline) const = 0;
  // The oldest first.
  virtual std::vector<JobStatus> List() const = 0;
  // The first 10,000 of each step or partition that has no `dead_letters` of its own.
  virtual absl::StatusOr<std::vector<SkippedRow>> Skipped(uint64_t id) const = 0;

  // Copies an unfinished run's positions, and the states that it has written, as of one commit.
  virtual absl::Status SaveSnapshot(uint64_t id, const std::string& name) = 0;
  virtual absl::Status DropSnapshot(const std::string& name) = 0;
  // The job of each, by its name.
  virtual std::map<std::string, std::string> Snapshots() const = 0;
};

// Starts a job and waits for it. The result is an error only if it could not start.
absl::StatusOr<JobStatus> RunJob(const Topology& topology, const std::string& job, JobsOptions options = {});

struct CheckedJob {
  std::string name;
  // As in CompiledTopology; the second is a part of a graph.
  std::string plan;
  std::string dot;
};

// Checks all that can be checked now: a step whose input does not exist yet is checked when its turn comes.
absl::StatusOr<std::vector<CheckedJob>> CheckJobs(const Topology& topology, Engine& engine = Engine::Default());

std::vector<std::string> JobNames(const Topology& topology);

}  // namespace trident
