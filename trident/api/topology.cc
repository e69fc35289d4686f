#include "trident/topology.h"

#include <algorithm>

#include "trident/api/blueprint.h"
#include "trident/metrics/meters.h"
#include "trident/operators/operators.h"
#include "trident/text/message.h"

namespace trident {
namespace {

std::shared_ptr<Definition> Define(Blueprint& blueprint, Definition::Kind kind, std::string name) {
  return blueprint.definitions.emplace_back(
      std::make_shared<Definition>(Definition{kind, std::move(name), blueprint.origin->place, blueprint.origin}));
}

Stream DefineStream(Blueprint& blueprint, Definition::Kind kind, std::string name, SourceSpec source,
                    StreamOptions options) {
  const std::shared_ptr<Definition> definition = Define(blueprint, kind, std::move(name));
  definition->source = source;
  definition->options = std::move(options);
  return Definition::AddSource(definition, [source = std::move(source)](Graph& graph, std::span<const Flow> /*flows*/) {
    return AddStreamSource(graph, source);
  });
}

}  // namespace

Stream Definition::Add(std::span<const Stream> inputs, std::string kind, Build build) {
  Definition& definition = *inputs[0].definition_;
  const Origin& origin = *definition.origin;
  Step step{std::move(kind), origin.place, origin.step_number != 0 ? origin.step_number : ++definition.numbered};
  step.build = std::move(build);
  for (const Stream& input : inputs) {
    if (input.definition_.get() == &definition) {
      step.inputs.push_back(input.step_);
    } else {
      step.build = [other = input.definition_->Title()](Graph& /*graph*/, std::span<const Flow> /*flows*/) -> Flow {
        throw Error(Cat("a stream of ", other, " cannot be used here; a state can carry its rows over"));
      };
    }
  }
  definition.steps.push_back(std::move(step));
  return {inputs[0].definition_, definition.steps.size() - 1};
}

Stream Definition::AddSource(const std::shared_ptr<Definition>& definition, Build build) {
  definition->steps.push_back({"", definition->origin->place, 0, {}, std::move(build)});
  return {definition, definition->steps.size() - 1};
}

std::string Definition::Title() const {
  constexpr std::array<std::string_view, 5> kKinds = {"function", "stream", "batch", "look-up table", "step"};
  return Cat(kKinds[static_cast<size_t>(kind)], " ", Quote(name));
}

Stream Batch::Input(std::string name, Schema schema) const {
  return Definition::AddSource(
      definition_, [name = std::move(name), schema = std::move(schema)](Graph& graph, std::span<const Flow> /*flows*/) {
        return AddInput(graph, name, schema);
      });
}

Topology::Topology() : blueprint_(std::make_shared<Blueprint>()) { blueprint_->meters = std::make_shared<Meters>(); }

Stream Topology::NewDrpcStream(std::string name) {
  return Definition::AddSource(Define(*blueprint_, Definition::Kind::kFunction, std::move(name)),
                               [](Graph& graph, std::span<const Flow> /*flows*/) { return AddArgs(graph); });
}

Stream Topology::NewStream(std::string name, SourceSpec source, StreamOptions options) {
  return DefineStream(*blueprint_, Definition::Kind::kStream, std::move(name), std::move(source), std::move(options));
}

Stream Topology::NewFixedStream(std::string name, Fields fields, std::vector<std::vector<Row>> batches) {
  return NewStream(std::move(name), FixedSource(std::move(fields), std::move(batches)));
}

Stream Topology::NewJobStep(std::string name, SourceSpec source, StreamOptions options) {
  return DefineStream(*blueprint_, Definition::Kind::kJobStep, std::move(name), std::move(source), std::move(options));
}

Stream Topology::NewTable(const State& state, SourceSpec source) {
  for (auto& [spec, ttl] : blueprint_->states) {
    if (spec.name == state.name) spec.keeping = Keeping::kOwn;
  }
  return DefineStream(*blueprint_, Definition::Kind::kTable, state.name, std::move(source), {});
}

Batch Topology::NewBatch(std::string name) {
  return Batch(Define(*blueprint_, Definition::Kind::kBatch, std::move(name)));
}

State Topology::NewState(std::string name, StateOptions options) {
  if (std::ranges::none_of(blueprint_->states, [&](const auto& state) { return state.first.name == name; })) {
    // Plans tell stores apart by their addresses.
    for (const auto& [other, ttl] : blueprint_->states) {
      if (other.shared != nullptr && options.shared != nullptr && other.shared->SameAs(*options.shared))
        options.shared = other.shared;
    }
    blueprint_->states.emplace_back(
        StateSpec{
            .name = name, .keeping = options.memory ? Keeping::kMemory : Keeping::kDurable, .shared = options.shared},
        options.ttl);
  }
  return {std::move(name)};
}

void Topology::AddService(std::type_index type, Services::Factory factory) {
  blueprint_->services[type] = std::move(factory);
}

void Topology::SetOrigin(std::string place, size_t step_number) {
  *blueprint_->origin = {std::move(place), step_number};
}

void Topology::SetRedaction(std::function<std::string(std::string_view)> redact) {
  blueprint_->redact = std::move(redact);
}

absl::StatusOr<std::shared_ptr<CompiledTopology>> Topology::Compile(Engine& engine) const {
  return CompileBlueprint(*blueprint_, engine);
}

}  // namespace trident
