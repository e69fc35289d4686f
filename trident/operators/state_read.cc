#include "trident/execution/run.h"
#include "trident/operators/operators.h"
#include "trident/state/catalog.h"
#include "trident/text/message.h"

namespace trident {
namespace {

class Query final : public Kernel {
 public:
  Query(Run& run, size_t state) : run_(run), state_(state), reader_(run.budget(), run.options().collide_hashes) {}

  Progress Process(const Chunk& in, Output& out) override {
    const std::span<const Entry> entries = reader_.Find(run_.transaction().Read(state_), in);
    for (size_t field = 0; field < out.width(); ++field) {
      ValueView* values = out[field].Extend<ValueView>(in.rows);
      for (const Entry entry : entries) *values++ = entry.value(field);
    }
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
    if (keys_ == nullptr) keys_ = std::make_unique<Columns>(std::vector(arity, Type::kAny), run_.budget());
    keys_->Clear();
    const auto entries = reader_.Scan(layers, layer_, next_, next_ + run_.options().chunk_rows, *keys_);
    const std::span<const Column> keys = keys_->view();
    for (size_t i = 0; i < entries.size(); ++i) {
      if (!entries[i].present()) continue;
      for (size_t field = 0; field < arity; ++field) {
        // A text points into the layer, but a list's items are in the scratch columns.
        const ValueView key = keys[field][i];
        out[field].Add(key.has_items() ? out.arena().Copy(key) : key);
      }
      for (size_t field = arity; field < out.width(); ++field) out[field].Add(entries[i].value(field - arity));
      out.origins().push_back(row_);
    }
  }

  Run& run_;
  size_t state_;
  LayerReader reader_;
  std::unique_ptr<Columns> keys_;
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
