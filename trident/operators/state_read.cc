#include "trident/execution/run.h"
#include "trident/operators/operators.h"
#include "trident/state/catalog.h"
#include "trident/text/message.h"

namespace trident {
namespace {

void AddValues(std::span<const Entry> entries, size_t field, ColumnBuilder& column) {
  ValueView* values = column.Extend<ValueView>(entries.size());
  for (const Entry entry : entries) *values++ = entry.value(field);
}

class Query final : public Kernel {
 public:
  Query(Run& run, size_t state) : run_(run), state_(state), reader_(run.budget(), run.options().collide_hashes) {}

  Progress Process(const Chunk& in, Output& out) override {
    const Transaction& transaction = run_.transaction();
    const std::span<const Entry> entries = reader_.Find(transaction.Read(state_), in, transaction.now(), out.arena());
    for (size_t field = 0; field < out.width(); ++field) AddValues(entries, field, out[field]);
    return Progress::kDone;
  }

 private:
  Run& run_;
  size_t state_;
  StateReader reader_;
};

class Scan final : public Kernel {
 public:
  Scan(Run& run, size_t state) : run_(run), state_(state), cursor_(run.budget(), run.options().collide_hashes) {}

  Progress Process(const Chunk& in, Output& out) override {
    const StateView& state = run_.transaction().Read(state_);
    for (; row_ < in.rows; ++row_, cursor_.Rewind()) {
      while (!cursor_.done(state)) {
        if (out.room() == 0) return Progress::kMore;
        out.CheckStop();
        AddEntries(state, out);
      }
    }
    row_ = 0;
    return Progress::kDone;
  }

 private:
  void AddEntries(const StateView& state, Output& out) {
    const size_t arity = state.shape.key_fields;
    // Another topology may have been the first to write it.
    if (arity + state.shape.value_fields != out.width()) throw Error("the state has " + Describe(state.shape));
    const auto entries = cursor_.Next(state, run_.options().chunk_rows, run_.transaction().now(), out);
    for (size_t field = arity; field < out.width(); ++field) AddValues(entries, field - arity, out[field]);
    out.origins().resize(out.origins().size() + entries.size(), row_);
  }

  Run& run_;
  size_t state_;
  StateCursor cursor_;
  size_t row_ = 0;
};

template <typename Reader>
Function ReadFunction(const std::string& name, size_t state, Shape shape) {
  return Function({Quote(name), false, [state, shape](const Binding& binding) {
                     return BoundFunction{
                         .types = std::vector(binding.out.size(), Type::kAny),
                         .shape = shape,
                         .make = [state](Lane& lane) { return std::make_unique<Reader>(lane.run(), state); }};
                   }});
}

void NoteUse(Graph& graph, size_t state) {
  graph.traits().uses_state = true;
  if (graph.states().specs()[state].shared != nullptr) graph.traits().uses_shared = state;
}

}  // namespace

Flow AddStateQuery(Graph& graph, const Flow& flow, const std::string& state, Names in, Names out) {
  const size_t index = graph.states().Find(state);
  const StateShape wanted{in.size(), out.size()};
  graph.states().AddReader(
      index, graph.origin(), Describe(wanted), [wanted](StateShape shape) { return shape == wanted; }, wanted);
  NoteUse(graph, index);
  return AddEach(graph, flow, "query", in, ReadFunction<Query>(state, index, Shape::kOneToOne), out);
}

Flow AddStateScan(Graph& graph, const Flow& flow, const std::string& state, Names out) {
  const size_t index = graph.states().Find(state);
  graph.states().AddReader(
      index, graph.origin(), Counted(out.size(), "field"),
      [fields = out.size()](StateShape shape) { return shape.key_fields + shape.value_fields == fields; });
  NoteUse(graph, index);
  return AddEach(graph, flow, "scan", {}, ReadFunction<Scan>(state, index, Shape::kMany), out);
}

}  // namespace trident
