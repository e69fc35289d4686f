#include <algorithm>

#include "trident/api/compiled.h"
#include "trident/operators/operators.h"
#include "trident/state/catalog.h"
#include "trident/text/message.h"

namespace trident {
namespace {

constexpr size_t kLongestName = 255;

class Compiler {
 public:
  Compiler(const Blueprint& blueprint, Engine& engine)
      : blueprint_(blueprint), compiled_(std::make_shared<Compiled>(blueprint, engine)), states_(blueprint.states) {}

  absl::StatusOr<std::shared_ptr<CompiledTopology>> Compile() && {
    try {
      for (const auto& definition : blueprint_.definitions) Add(*definition);
      if (const auto misfit = states_.CheckReaders()) {
        origin_ = misfit->first;
        throw Error(misfit->second);
      }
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
    Graph graph(compiled_->services(), states_);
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
    compiled_->Add(definition, Fuse(graph), BatchesOf(definition));
  }

  static void CheckName(const std::string& name) {
    const auto is_control = [](unsigned char byte) { return byte < ' ' || byte == 0x7F; };
    if (name.empty() || name.size() > kLongestName || !IsUtf8(name) || std::ranges::any_of(name, is_control)) {
      throw Error(Cat("a name is 1 to ", kLongestName, " bytes of UTF-8, without control characters"));
    }
  }

  static std::vector<Table> BatchesOf(const Definition& definition) {
    std::vector<Table> tables;
    std::vector<ValueView> values;
    for (const std::vector<Row>& batch : definition.batches) {
      TableBuilder table(definition.schema);
      for (const Row& row : batch) {
        values.assign(row.begin(), row.end());
        table.Add(values);
      }
      tables.push_back(std::move(table).Finish());
    }
    return tables;
  }

  const Blueprint& blueprint_;
  std::shared_ptr<Compiled> compiled_;
  StateCatalog states_;
  std::string origin_;
};

}  // namespace

absl::StatusOr<std::shared_ptr<CompiledTopology>> CompileBlueprint(const Blueprint& blueprint, Engine& engine) {
  return Compiler(blueprint, engine).Compile();
}

}  // namespace trident
