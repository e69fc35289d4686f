// What the sinks of a run have kept so that it could go on, such as the hidden part of a file.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "trident/jobs/history.h"
#include "trident/jobs/step_compiler.h"

namespace trident {

class Leftovers {
 public:
  using Records = std::function<std::optional<StreamRecord>(const std::string& slice)>;

  Leftovers() = default;
  Leftovers(const RunRecord& run, const Records& records);
  // While the run still has its steps' records.
  Leftovers(const History& history, const RunRecord& run);

  bool empty() const { return steps_.empty(); }
  const RunRecord& run() const { return run_; }

  // Opens each sink as one that nothing will resume, so that it clears up when it is closed. Throws Error.
  void Discard(const JobPlan& job, StepCompiler& compiler, const JobsOptions& options) const;

 private:
  RunRecord run_;
  // Those that have begun and not ended. A partition that has ended leaves its part of the output too.
  std::set<std::string> steps_;
  // For each step or partition, as in StreamRecord::sinks.
  std::map<std::string, std::map<std::string, std::string>> saved_;
};

}  // namespace trident
