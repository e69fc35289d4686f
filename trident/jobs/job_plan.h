// What Job and JobFlow record.
#pragma once

#include <list>
#include <memory>
#include <string>
#include <vector>

#include "trident/api/blueprint.h"
#include "trident/jobs.h"

namespace trident {

struct StepPlan {
  const std::string& name() const { return definition->name; }
  // "load[2/4]", or the bare name if there is one partition.
  std::string SliceName(size_t partition) const;

  std::shared_ptr<const Definition> definition;
  size_t partitions = 1;
};

// "load", for "load[2/4]".
inline std::string StepOfSlice(const std::string& slice) { return slice.substr(0, slice.find('[')); }

struct FlowPlan {
  // A step, or else a split.
  struct Stage {
    StepPlan step;
    std::list<FlowPlan> branches;
  };

  // In the order of their definition.
  std::vector<const StepPlan*> Steps() const;

  // Lists, as a JobFlow points into them.
  std::list<Stage> stages;
  std::string job;
};

struct JobPlan {
  // Throws Error unless its names and settings can work.
  void Check() const;
  // `tally.yaml:3: job "tally"`.
  std::string Title() const;
  // Without its secrets.
  std::string Shown(std::string_view text) const;

  std::string name;
  std::string place;
  JobOptions options;
  FlowPlan flow;
  FlowPlan on_failure;
  // If not ok, the job has no steps, as it lacks an argument that only its start can give.
  absl::Status unready;
  // Values from the environment, which paths and causes may hold.
  std::vector<std::string> secrets;
};

// Throws Error, which suggests the nearest name.
const JobPlan& FindJob(const Blueprint& blueprint, const std::string& name);

}  // namespace trident
