// What the sinks of a run have kept so that it could go on, such as the hidden part of a file.
#pragma once

#include <map>
#include <string>

#include "trident/jobs/history.h"
#include "trident/jobs/step_compiler.h"

namespace trident {

class Leftovers {
 public:
  Leftovers() = default;
  // While the run still has its steps' records.
  Leftovers(const History& history, const RunRecord& run);

  bool empty() const { return saved_.empty(); }
  const RunRecord& run() const { return run_; }

  // Opens each sink as one that nothing will resume, so that it clears up when it is closed. Throws Error.
  void Discard(const JobPlan& job, StepCompiler& compiler, const JobsOptions& options) const;

 private:
  RunRecord run_;
  // For each step or partition, as in StreamRecord::sinks.
  std::map<std::string, std::map<std::string, std::string>> saved_;
};

}  // namespace trident
