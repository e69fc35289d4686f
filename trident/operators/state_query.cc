#include "trident/execution/run.h"
#include "trident/operators/operators.h"
#include "trident/operators/state_use.h"
#include "trident/text/message.h"

namespace trident {
namespace {

class Query final : public Kernel {
 public:
  Query(Run& run, size_t state) : run_(run), state_(state), reader_(run.budget(), run.options().collide_hashes) {}

  Progress Process(const Chunk& in, Output& out) override {
    const Transaction& transaction = run_.transaction();
    const std::span<const Entry> entries = reader_.Find(transaction.Read(state_), in, transaction.now(), out.arena());
    for (size_t field = 0; field < out.width(); ++field) {
      auto* values = out[field].Extend<ValueView>(entries.size());
      for (const Entry entry : entries) *values++ = entry.value(field);
    }
    return Progress::kDone;
  }

 private:
  Run& run_;
  size_t state_;
  StateReader reader_;
};

}  // namespace

Flow AddStateQuery(Graph& graph, const Flow& flow, const std::string& state, Names in, Names out) {
  const size_t index = graph.states().Find(state);
  graph.states().AddReader(index, graph.origin(), StateShape{in.size(), out.size()});
  NoteStateUse(graph, index);
  const auto bind = [index](const Binding& binding) {
    return BoundFunction{.types = std::vector(binding.out.size(), Type::kAny),
                         .make = [index](Lane& lane) { return std::make_unique<Query>(lane.run(), index); }};
  };
  return AddEach(graph, flow, "query", in, {Quote(state), false, bind}, out);
}

}  // namespace trident
