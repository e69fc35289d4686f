// One attempt at a run: it takes the flow from wherever the run's records say. attempt_shared.cc has its part in a run
// that servers share.
#pragma once

#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>

#include "trident/jobs/history.h"
#include "trident/jobs/shared_step.h"
#include "trident/jobs/step_compiler.h"

namespace trident {

class Attempt {
 public:
  // `options` has its engine, store, clock and log. Throws Error if the job no longer has the steps that have begun.
  Attempt(std::unique_ptr<StepCompiler> compiler, const JobPlan& job, RunRecord run, const History& history,
          const JobsOptions& options);

  // Returns the run as completed, failed, suspended by a failure, cancelled on another server or, if it was stopped,
  // still running.
  RunRecord Run();

  // These two are safe beside Run.
  void Stop();
  RunRecord record() const;

 private:
  using Stopwatch = std::chrono::steady_clock;

  class Share;

  struct Live {
    std::shared_ptr<StreamRunner> runner;
    Stopwatch::time_point since;
  };

  // These return whether they completed.
  static bool SideBySide(size_t count, const std::function<bool(size_t)>& act);
  bool RunFlow(const FlowPlan& flow);
  bool RunStep(const StepPlan& step);
  bool RunSlice(Compiled& compiled, const StepPlan& step, RunnerOptions options);

  std::shared_ptr<Compiled> Open(const StepPlan& step, bool begun, Takers* takers = nullptr);
  RunnerOptions OptionsOf(const StepPlan& step, size_t partition, std::shared_ptr<std::atomic<uint64_t>> skipped) const;
  void RunOnFailure();
  void Fail(const StepPlan& step, const std::string& slice, const absl::Status& cause);
  StepStatus& StatusOf(const std::string& slice);

  // None for a step that every server runs, which is then `compiled`.
  std::optional<bool> RunShared(const StepPlan& step, bool begun, std::shared_ptr<Compiled>& compiled);
  // Shows and returns the slices that have completed on any server.
  std::vector<std::optional<StepStatus>> TakeCompleted(const StepPlan& step, const SharedStep& shared,
                                                       SharedRun::Stage stage);
  SourceSpec Guarded(const StepPlan& step, SourceSpec source);
  // Stops a slice that is no longer this server's to run.
  void Yield(const std::string& slice);
  // Tries again for as long as the shared store has trouble.
  void Patiently(const std::function<void()>& act);
  // Waits that long, or until `*news`, which it clears. Returns whether it has been stopped or is late.
  bool Pause(std::chrono::milliseconds time, bool* news = nullptr);

  std::unique_ptr<StepCompiler> compiler_;
  const JobPlan& job_;
  const History& history_;
  const JobsOptions& options_;
  // For the names of its records.
  const RunRecord start_;
  Deadline deadline_;
  std::unique_ptr<SharedRun> shared_;

  mutable std::mutex mutex_;  // Guards all below.
  RunRecord run_;
  std::map<std::string, Live> live_;
  // The slices of a shared run that it has taken, each with whether it has yielded it.
  std::map<std::string, bool> claimed_;
  std::condition_variable changed_;
  bool stopping_ = false;
  bool cancelled_ = false;
  bool suspends_ = false;
};

}  // namespace trident
