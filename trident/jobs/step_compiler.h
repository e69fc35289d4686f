// Compiles each step of a job as a topology of its own, since its input may not exist before its turn.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>

#include "trident/api/compiled.h"
#include "trident/jobs/job_plan.h"

namespace trident {

// Safe to share between threads. It fails by throwing Error.
class StepCompiler {
 public:
  StepCompiler(std::shared_ptr<const Blueprint> blueprint, Engine& engine)
      : blueprint_(std::move(blueprint)), engine_(engine) {}

  const Blueprint& blueprint() const { return *blueprint_; }

  // Learns the fields of the states that the functions, streams and look-up tables write.
  void SurveyOthers();
  // Compiles the steps whose inputs are there, in order, and learns the same of them.
  CheckedJob Check(const JobPlan& job);

  // For a step whose turn has come. `stored` is what the store has. If it calls `own_functions`, they come with it.
  std::shared_ptr<Compiled> Compile(std::shared_ptr<const Definition> step, std::span<const StateSpec> stored,
                                    bool own_functions);

 private:
  // With the look-up tables that it may read.
  Blueprint Around(std::shared_ptr<const Definition> step, bool own_functions) const;
  absl::StatusOr<std::shared_ptr<Compiled>> Try(Blueprint blueprint, std::span<const StateSpec> stored, bool shapes);

  std::shared_ptr<const Blueprint> blueprint_;
  Engine& engine_;
  std::mutex mutex_;  // Guards `written_`.
  std::map<std::string, StateSpec> written_;
};

}  // namespace trident
