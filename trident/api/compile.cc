#include <algorithm>
#include <array>

#include "trident/api/compiled.h"
#include "trident/metrics/meters.h"
#include "trident/operators/operators.h"
#include "trident/state/catalog.h"
#include "trident/text/message.h"

namespace trident {
namespace {

constexpr size_t kLongestName = 255;

class Compiler {
 public:
  Compiler(const Blueprint& blueprint, Engine& engine)
      : blueprint_(blueprint), compiled_(std::make_shared<Compiled>(blueprint, engine)), states_(compiled_->states()) {}

  absl::StatusOr<std::shared_ptr<CompiledTopology>> Compile() && {
    try {
      for (const auto& [spec, ttl] : blueprint_.states) {
        origin_ = "state " + Quote(spec.name);
        CheckName(spec.name);
        if (spec.hidden()) throw Error("a state's name may not start with a bracket");
        if (ttl && ttl->count() <= 0) throw Error("`ttl` is at least 1ms");
        if (spec.shared != nullptr && spec.keeping != Keeping::kDurable) {
          throw Error("a look-up table or a state in memory cannot be in a shared store");
        }
        if (spec.shared != nullptr && !spec.shared->name.empty()) CheckName(spec.shared->name);
        states_.Add(spec, ttl);
      }
      for (const auto& definition : blueprint_.definitions) Add(*definition);
      if (const auto misfit = states_.CheckReaders()) {
        origin_ = misfit->first;
        throw Error(misfit->second);
      }
      compiled_->Attach(nullptr);
    } catch (...) {
      const absl::Status failure = CurrentFailure("");
      const std::string cause(failure.message());
      return absl::Status(failure.code(), Cat(origin_, ": ", blueprint_.redact ? blueprint_.redact(cause) : cause));
    }
    return std::move(compiled_);
  }

 private:
  void At(const std::string& place, const std::string& where) {
    origin_ = Cat(place, place.empty() ? "" : ": ", where);
  }

  void Add(const Definition& definition) {
    At(definition.place, definition.Title());
    CheckName(definition.name);
    std::unique_ptr<StreamPlan> stream = StreamOf(definition);
    Graph graph(compiled_->services(), states_, stream.get());
    std::vector<Flow> flows;
    size_t replies = 0;
    for (const Definition::Step& step : definition.steps) {
      const std::string where =
          definition.Title() + (step.kind.empty() ? "" : Cat(", step ", step.number, " (", step.kind, ")"));
      At(step.place, where);
      graph.BeginStep(where, origin_);
      if (step.kind == "reply" && definition.kind != Definition::Kind::kFunction)
        throw Error("only a function replies");
      if (step.kind == "reply" && ++replies > 1) throw Error("a function has one reply");
      if (step.kind == "output" && definition.kind != Definition::Kind::kBatch)
        throw Error("only a batch plan has outputs");
      std::vector<Flow> inputs;
      inputs.reserve(step.inputs.size());
      for (const size_t input : step.inputs) inputs.push_back(flows[input]);
      flows.push_back(step.build(graph, inputs));
    }
    At(definition.place, definition.Title());
    if (flows.empty()) throw Error("it has no input");
    if (definition.kind == Definition::Kind::kFunction && replies == 0) {
      graph.BeginStep(definition.Title(), origin_);
      AddReply(graph, flows.back(), ReplyForm::kRows);
    }
    if (stream != nullptr) {
      stream->Settle(states_);
      if (states_.specs()[stream->records].shared != nullptr) graph.traits().uses_shared = stream->records;
    }
    compiled_->Add(definition, Metered(definition, Fuse(graph)), std::move(stream));
  }

  Program Metered(const Definition& definition, Program program) const {
    using Kind = PlanReport::Kind;
    constexpr std::array kKinds = {Kind::kFunction, Kind::kStream, Kind::kBatch, Kind::kTable, Kind::kJobStep};
    const Kind kind = kKinds[static_cast<size_t>(definition.kind)];
    program.meter = std::make_shared<PlanMeter>(
        kind, definition.job.empty() ? definition.name : Cat(definition.job, ".", definition.name), OutlineOf(program));
    program.meters = blueprint_.meters;
    if (!blueprint_.for_job || kind == Kind::kJobStep) program.meter = program.meters->Enrol(program.meter);
    return program;
  }

  static void CheckName(const std::string& name) {
    const auto is_control = [](unsigned char byte) { return byte < ' ' || byte == 0x7F; };
    if (name.empty() || name.size() > kLongestName || !IsUtf8(name) || std::ranges::any_of(name, is_control)) {
      throw Error(Cat("a name is 1 to ", kLongestName, " bytes of UTF-8, without control characters"));
    }
  }

  static std::unique_ptr<StreamPlan> StreamOf(const Definition& definition) {
    if (!definition.source) return nullptr;
    const auto kind = definition.kind == Definition::Kind::kTable     ? StreamPlan::Kind::kTable
                      : definition.kind == Definition::Kind::kJobStep ? StreamPlan::Kind::kJobStep
                                                                      : StreamPlan::Kind::kStream;
    return std::make_unique<StreamPlan>(StreamParts{kind, definition.name}, definition.place, *definition.source,
                                        definition.options);
  }

  const Blueprint& blueprint_;
  std::shared_ptr<Compiled> compiled_;
  StateCatalog& states_;
  std::string origin_;
};

}  // namespace

absl::StatusOr<std::shared_ptr<CompiledTopology>> CompileBlueprint(const Blueprint& blueprint, Engine& engine) {
  return Compiler(blueprint, engine).Compile();
}

}  // namespace trident
