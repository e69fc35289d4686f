#include "trident/jobs/attempt.h"

#include <algorithm>
#include <future>
#include <thread>

#include "trident/text/message.h"
#include "trident/text/printable.h"

namespace trident {
namespace {

// Each slice takes two threads, so all at once could use up those that the process may have.
constexpr unsigned kLeastAtOnce = 32;

using std::chrono::duration_cast;
using std::chrono::microseconds;

std::string EndsOf(Compiled& compiled) {
  const StreamPlan& stream = compiled.last_stream();
  std::vector<std::string> outputs;
  outputs.reserve(stream.sinks.size() + stream.targets.size());
  for (const PlannedSink& sink : stream.sinks) outputs.push_back(sink.spec.description);
  for (const size_t state : stream.targets) {
    const StateSpec& spec = compiled.states().specs()[state];
    outputs.push_back(Cat("the state ", Quote(spec.name), spec.keeping == Keeping::kDurable ? "" : " in memory"));
  }
  std::ranges::sort(outputs);
  return Cat("a ", stream.source.type, " source into ", Listed(outputs));
}

[[noreturn]] void RefuseChange(const std::string& what) {
  throw Error(absl::StatusCode::kFailedPrecondition, what + "; put that back, or start the job afresh with --again");
}

}  // namespace

bool Attempt::SideBySide(size_t count, const std::function<bool(size_t)>& act) {
  const size_t at_once = std::min<size_t>(count, std::max(kLeastAtOnce, std::thread::hardware_concurrency()));
  std::atomic<size_t> next = at_once;
  const auto work = [&](size_t first) {
    bool all = true;
    for (size_t index = first; index < count; index = next++) all = act(index) && all;
    return all;
  };
  std::vector<std::future<bool>> others;
  others.reserve(at_once);
  for (size_t index = 1; index < at_once; ++index) others.push_back(std::async(std::launch::async, work, index));
  bool all = work(0);
  for (std::future<bool>& other : others) all = other.get() && all;
  return all;
}

Attempt::Attempt(std::unique_ptr<StepCompiler> compiler, const JobPlan& job, RunRecord run, const History& history,
                 const JobsOptions& options)
    : compiler_(std::move(compiler)),
      job_(job),
      history_(history),
      options_(options),
      start_(std::move(run)),
      deadline_(job.options.timeout ? Clock::now() + *job.options.timeout : kNoDeadline),
      run_(start_) {
  JobStatus& status = run_.status;
  status.steps.clear();
  for (const StepPlan* step : job.flow.Steps()) {
    for (size_t partition = 0; partition < step->partitions; ++partition)
      status.steps.push_back({step->SliceName(partition)});
  }
  const std::vector<const StepPlan*> on_failure = job.on_failure.Steps();
  for (const StepStatus& before : start_.status.steps) {
    // One whose position was in memory, or has been dropped with its state, runs again.
    const std::optional<StreamRecord> record = history.StepRecord(start_, before.name);
    const auto same = std::ranges::find(status.steps, before.name, &StepStatus::name);
    // The shared store has the rest.
    if (!record && !start_.shared_token.empty() && same != status.steps.end() && before.state != RunState::kCompleted) {
      same->counts.batches = before.counts.batches;
    }
    if (!record) continue;
    if (same != status.steps.end()) {
      *same = {before.name, before.state == RunState::kCompleted ? before.state : RunState::kWaiting, before.time,
               record->counts};
    } else if (record->counts.batches == 0 ||
               std::ranges::count(on_failure, StepOfSlice(before.name), &StepPlan::name) != 0) {
      history.DropStepRecord(start_, before.name);
    } else {
      RefuseChange(Cat("run ", status.id, " has begun step ", Quote(before.name), ", which the job no longer has"));
    }
  }
  status.state = RunState::kRunning;
  status.cause = absl::OkStatus();
  status.failed_step.clear();
  status.stopped.reset();
  ++status.attempts;
}

RunRecord Attempt::Run() {
  if (!start_.shared_token.empty()) {
    try {
      Patiently([this] {
        shared_ = SharedRun::Open(history_, compiler_->blueprint(), start_.shared_key, start_.shared_token);
        cancelled_ = shared_ != nullptr && shared_->Attend() == SharedRun::Stage::kCancelled;
      });
    } catch (const Error&) {
      if (const std::lock_guard lock(mutex_); !stopping_) throw;
      return record();
    }
    if (shared_ == nullptr) RefuseChange("the run began with a shared store, which the topology no longer has");
  }
  const bool completed = !cancelled_ && RunFlow(job_.flow);
  if (const absl::Status cause = record().status.cause; !cause.ok() && !cancelled_) RunOnFailure();
  RunRecord run = record();
  if (completed) run.status.state = RunState::kCompleted;
  if (!run.status.cause.ok()) run.status.state = suspends_ ? RunState::kSuspended : RunState::kFailed;
  if (cancelled_) run.status.state = RunState::kCancelled;
  if (shared_ == nullptr || run.status.state == RunState::kRunning) return run;
  try {
    Patiently([&] { shared_->Settle(run.status.state); });
  } catch (const Error&) {
    // It tells the others when it goes on.
    if (const std::lock_guard lock(mutex_); !stopping_) throw;
    if (completed) run.status.state = RunState::kRunning;
  }
  return run;
}

void Attempt::RunOnFailure() {
  deadline_ = job_.options.timeout ? Clock::now() + *job_.options.timeout : kNoDeadline;
  RunFlow(job_.on_failure);
  const RunRecord run = record();
  for (const StepPlan* step : job_.on_failure.Steps()) {
    for (size_t partition = 0; partition < step->partitions; ++partition)
      history_.DropStepRecord(run, step->SliceName(partition));
  }
}

bool Attempt::RunFlow(const FlowPlan& flow) {
  return std::ranges::all_of(flow.stages, [this](const FlowPlan::Stage& stage) {
    if (stage.step.definition != nullptr) return RunStep(stage.step);
    return SideBySide(stage.branches.size(),
                      [&](size_t branch) { return RunFlow(*std::next(stage.branches.begin(), branch)); });
  });
}

bool Attempt::RunStep(const StepPlan& step) try {
  std::vector<size_t> left;
  const auto skipped = std::make_shared<std::atomic<uint64_t>>(0);
  bool begun = false;
  {
    const std::lock_guard lock(mutex_);
    for (size_t partition = 0; partition < step.partitions; ++partition) {
      const StepStatus& slice = StatusOf(step.SliceName(partition));
      if (slice.state != RunState::kCompleted) left.push_back(partition);
      *skipped += slice.counts.skipped;
      begun = begun || slice.counts.batches != 0;
    }
    if (left.empty() || stopping_) return left.empty();
  }
  std::shared_ptr<Compiled> compiled;
  if (shared_ == nullptr) {
    compiled = Open(step, begun);
  } else if (const std::optional<bool> completed = RunShared(step, begun, compiled)) {
    return *completed;
  }
  return SideBySide(left.size(),
                    [&](size_t index) { return RunSlice(*compiled, step, OptionsOf(step, left[index], skipped)); });
} catch (...) {
  const absl::Status cause = CurrentFailure("");
  const std::lock_guard lock(mutex_);
  if (!stopping_) Fail(step, step.SliceName(0), cause);
  return false;
}

RunnerOptions Attempt::OptionsOf(const StepPlan& step, size_t partition,
                                 std::shared_ptr<std::atomic<uint64_t>> skipped) const {
  return {.dispatcher = options_.dispatcher,
          .record = start_.RecordOf(step.SliceName(partition)),
          .partition = partition,
          .partitions = step.partitions,
          .run = start_.SinkRun(step.name()),
          .skipped = std::move(skipped)};
}

std::shared_ptr<Compiled> Attempt::Open(const StepPlan& step, bool begun, Takers* takers) {
  std::shared_ptr<const Definition> definition = step.definition;
  if (definition->source->type == FailureSource().type) {
    const JobStatus status = record().status;
    const std::string cause(status.cause.message());
    auto told = std::make_shared<Definition>(*definition);
    told->source->open =
        FixedSource({"job", "run", "step", "cause"}, {{{status.job, status.id, status.failed_step, Printable(cause)}}})
            .open;
    definition = std::move(told);
  }
  if (takers != nullptr) {
    auto guarded = std::make_shared<Definition>(*definition);
    guarded->source = Guarded(step, *definition->source);
    definition = std::move(guarded);
  }
  const std::shared_ptr<Compiled> compiled =
      compiler_->Compile(definition, history_.store().List(), options_.dispatcher == nullptr);
  if (takers != nullptr) *takers = TakersOf(*compiled);
  for (const size_t state : compiled->last_stream().hidden) {
    StateSpec& spec = compiled->states().specs()[state];
    spec.name += spec.shared != nullptr && takers != nullptr ? " of run " + start_.shared_token : start_.LaneSuffix();
  }
  const std::string ends = EndsOf(*compiled);
  {
    const std::lock_guard lock(mutex_);
    std::string& before = run_.ends[step.name()];
    if (begun && before != ends) RefuseChange(Cat(definition->Title(), " began with ", before, ", and now has ", ends));
    before = ends;
  }
  const auto abandoned = [this] {
    const std::lock_guard lock(mutex_);
    return stopping_ || Clock::now() >= deadline_;
  };
  const absl::Status opened =
      compiled->Open({.store = options_.store,
                      .dispatcher = options_.dispatcher,
                      .abandoned = abandoned,
                      .now = options_.now,
                      .log = [this](std::string_view line) { options_.log(job_.Shown(line)); },
                      .dead_letters =
                          [this](const std::string& record) {
                            return history_.SkippedSink(start_.status.id, record.substr(record.find(") ") + 2), job_);
                          }});
  if (!opened.ok()) throw Error(opened);
  return compiled;
}

bool Attempt::RunSlice(Compiled& compiled, const StepPlan& step, RunnerOptions options) {
  const std::string slice = step.SliceName(options.partition);
  const std::shared_ptr<StreamRunner> runner = *compiled.NewRunner(step.name(), std::move(options));
  std::unique_lock lock(mutex_);
  const auto yielded = [&] { return claimed_.contains(slice) && claimed_.at(slice); };
  if (stopping_ || yielded()) return false;
  StatusOf(slice).state = RunState::kRunning;
  history_.Save(run_);
  const Stopwatch::time_point since = Stopwatch::now();
  runner->Start();
  live_[slice] = {runner, since};
  lock.unlock();

  const auto late = [this] { return Clock::now() >= deadline_; };
  runner->Await(deadline_ == kNoDeadline ? nullptr : std::function(late)).IgnoreError();
  runner->Stop();
  const StreamStatus outcome = runner->status();
  const bool completed = outcome.state == StreamStatus::State::kEnded;

  lock.lock();
  live_.erase(slice);
  StepStatus& status = StatusOf(slice);
  status.time += duration_cast<microseconds>(Stopwatch::now() - since);
  status.counts = outcome.counts;
  status.state = completed ? RunState::kCompleted : RunState::kWaiting;
  if (completed) history_.Save(run_);
  if (!completed && !yielded() && (!outcome.cause.ok() || !stopping_)) Fail(step, slice, outcome.cause);
  return completed;
}

void Attempt::Fail(const StepPlan& step, const std::string& slice, const absl::Status& cause) {
  StatusOf(slice).state = RunState::kFailed;
  if (!run_.status.cause.ok()) return;
  const bool late = cause.ok() || (absl::IsCancelled(cause) && Clock::now() >= deadline_);
  run_.status.cause =
      late ? absl::DeadlineExceededError(Cat("the job ran past its timeout of ", job_.options.timeout->count(), "ms"))
           : absl::Status(cause.code(), job_.Shown(std::string(cause.message())));
  run_.status.failed_step = slice;
  suspends_ = job_.options.suspend_on_failure || step.definition->options.on_error.then == OnError::Then::kSuspend;
}

// The steps of `on_failure` are listed only once they run.
StepStatus& Attempt::StatusOf(const std::string& slice) {
  std::vector<StepStatus>& steps = run_.status.steps;
  const auto found = std::ranges::find(steps, slice, &StepStatus::name);
  return found != steps.end() ? *found : steps.emplace_back(slice);
}

void Attempt::Stop() {
  std::unique_lock lock(mutex_);
  stopping_ = true;
  changed_.notify_all();
  const std::map<std::string, Live> live = live_;
  lock.unlock();
  for (const auto& [slice, running] : live) running.runner->Stop();
}

RunRecord Attempt::record() const {
  const std::lock_guard lock(mutex_);
  RunRecord run = run_;
  for (StepStatus& step : run.status.steps) {
    const auto live = live_.find(step.name);
    if (live == live_.end()) continue;
    const StreamStatus now = live->second.runner->status();
    step = {step.name,  step.state, step.time + duration_cast<microseconds>(Stopwatch::now() - live->second.since),
            now.counts, now.done,   now.total};
  }
  return run;
}

}  // namespace trident
