// One attempt at a run: it takes the flow from wherever the run's records say.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "trident/jobs/history.h"
#include "trident/jobs/step_compiler.h"

namespace trident {

class Attempt {
 public:
  // `options` has its engine, store, clock and log. Throws Error if the job no longer has the steps that have begun.
  Attempt(std::unique_ptr<StepCompiler> compiler, const JobPlan& job, RunRecord run, const History& history,
          const JobsOptions& options);

  // Returns the run as completed, failed, suspended by a failure or, if it was stopped, still running.
  RunRecord Run();

  // These two are safe beside Run.
  void Stop();
  RunRecord record() const;

 private:
  using Stopwatch = std::chrono::steady_clock;

  struct Live {
    std::shared_ptr<StreamRunner> runner;
    Stopwatch::time_point since;
  };

  // These return whether they completed.
  bool RunFlow(const FlowPlan& flow);
  bool RunStep(const StepPlan& step);
  bool RunSlice(Compiled& compiled, const StepPlan& step, RunnerOptions options);

  std::shared_ptr<Compiled> Open(const StepPlan& step, bool begun);
  void RunOnFailure();
  void Fail(const StepPlan& step, const std::string& slice, const absl::Status& cause);
  StepStatus& StatusOf(const std::string& slice);

  std::unique_ptr<StepCompiler> compiler_;
  const JobPlan& job_;
  const History& history_;
  const JobsOptions& options_;
  // For the names of its records.
  const RunRecord start_;
  Deadline deadline_;

  mutable std::mutex mutex_;  // Guards all below.
  RunRecord run_;
  std::map<std::string, Live> live_;
  bool stopping_ = false;
  bool suspends_ = false;
};

}  // namespace trident
