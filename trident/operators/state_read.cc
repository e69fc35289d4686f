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
    const std::span<const Entry> entries = reader_.Find(run_.transaction().Read(state_), in);
    for (size_t field = 0; field < out.width(); ++field) AddValues(entries, field, out[field]);
    return Progress::kDone;
  }

 private:
  Run& run_;
  size_t state_;
  LayerReader reader_;
};

class Scan final : public Kernel {
 public:
  Scan(Run& run, size_t state) : run_(run), state_(state), reader_(run.budget(), run.options().collide_hashes) {}

  Progress Process(const Chunk& in, Output& out) override {
    const Layers layers = run_.transaction().Read(state_);
    for (; row_ < in.rows; ++row_, layer_ = 0) {
      for (; layer_ < layers.size(); ++layer_, next_ = 0) {
        for (; next_ < layers[layer_]->size(); next_ += run_.options().chunk_rows) {
          if (out.room() == 0) return Progress::kMore;
          out.CheckStop();
          AddEntries(layers, out);
        }
      }
    }
    row_ = 0;
    return Progress::kDone;
  }

 private:
  void AddEntries(const Layers& layers, Output& out) {
    const size_t arity = layers[layer_]->shape().key_fields;
    const auto entries = reader_.Scan(layers, layer_, next_, next_ + run_.options().chunk_rows, false, out);
    for (size_t field = arity; field < out.width(); ++field) AddValues(entries, field - arity, out[field]);
    out.origins().resize(out.origins().size() + entries.size(), row_);
  }

  Run& run_;
  size_t state_;
  LayerReader reader_;

  size_t row_ = 0;
  size_t layer_ = 0;
  size_t next_ = 0;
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

}  // namespace

Flow AddStateQuery(Graph& graph, const Flow& flow, const std::string& state, Names in, Names out) {
  const size_t index = graph.states().Find(state);
  const StateShape wanted{in.size(), out.size()};
  graph.states().AddReader(index, graph.origin(), Describe(wanted),
                           [wanted](StateShape shape) { return shape == wanted; });
  graph.traits().uses_state = true;
  return AddEach(graph, flow, "query", in, ReadFunction<Query>(state, index, Shape::kOneToOne), out);
}

Flow AddStateScan(Graph& graph, const Flow& flow, const std::string& state, Names out) {
  const size_t index = graph.states().Find(state);
  graph.states().AddReader(
      index, graph.origin(), Counted(out.size(), "field"),
      [fields = out.size()](StateShape shape) { return shape.key_fields + shape.value_fields == fields; });
  graph.traits().uses_state = true;
  return AddEach(graph, flow, "scan", {}, ReadFunction<Scan>(state, index, Shape::kMany), out);
}

}  // namespace trident
