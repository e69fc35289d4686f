// What the fluent API records. Topology::Compile replays it into graphs.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "trident/plan/graph.h"
#include "trident/state/spec.h"
#include "trident/topology.h"

namespace trident {

// Where in a file the next things that are added were written.
struct Origin {
  std::string place;
  size_t step_number = 0;
};

// One function, stream or batch plan.
struct Definition {
  enum class Kind : uint8_t { kFunction, kStream, kBatch, kTable, kJobStep };
  using Build = std::function<Flow(Graph&, std::span<const Flow>)>;

  struct Step {
    // As in topology files; empty for a source.
    std::string kind;
    std::string place;
    size_t number;
    std::vector<size_t> inputs;
    Build build;
  };

  // Adds a step that takes these streams, which belong to the definition of the first.
  static Stream Add(std::span<const Stream> inputs, std::string kind, Build build);
  static Stream AddSource(const std::shared_ptr<Definition>& definition, Build build);

  // `function "word-count"`.
  std::string Title() const;

  Kind kind;
  std::string name;
  std::string place;
  std::shared_ptr<const Origin> origin;
  std::vector<Step> steps;
  size_t numbered = 0;

  // For a stream, a look-up table or a job's step.
  std::optional<SourceSpec> source;
  StreamOptions options;
  // For a step of a Job.
  std::string job;
};

struct JobPlan;
class Meters;

struct Blueprint {
  static const std::shared_ptr<Blueprint>& Of(const Topology& topology) { return topology.blueprint_; }

  std::shared_ptr<Origin> origin = std::make_shared<Origin>();
  std::vector<std::shared_ptr<Definition>> definitions;
  std::vector<std::pair<StateSpec, std::optional<std::chrono::milliseconds>>> states;
  std::map<std::type_index, Services::Factory> services;
  std::function<std::string(std::string_view)> redact;
  // Their steps are not among the definitions, as each is compiled when its turn comes.
  std::vector<std::shared_ptr<JobPlan>> jobs;

  std::shared_ptr<Meters> meters;
  // Whether it is compiled for a job's steps, so that its other plans are copies, which reports leave out.
  bool for_job = false;
};

absl::StatusOr<std::shared_ptr<CompiledTopology>> CompileBlueprint(const Blueprint& blueprint, Engine& engine);

}  // namespace trident
