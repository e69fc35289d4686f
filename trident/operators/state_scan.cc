// Gives each row with every entry of a state.
#include <algorithm>

#include "trident/execution/run.h"
#include "trident/operators/operators.h"
#include "trident/operators/state_use.h"
#include "trident/text/message.h"

namespace trident {
namespace {

// The fields of a piece of a state: the number of its layer, and its keys as bytes, by whose size a large state is
// shared out among lanes. The base is one piece, with no keys.
enum PieceField : uint8_t { kLayer, kKeys };

// Gives all pieces of the state for each row.
class Cut final : public Kernel {
 public:
  Cut(Run& run, size_t state, size_t fields) : run_(run), state_(state), fields_(fields) {}

  Progress Process(const Chunk& in, Output& out) override {
    const StateView& state = run_.transaction().Read(state_);
    if (state.layers.empty() && state.base == nullptr) return Progress::kDone;
    // Another topology may have been the first to write it.
    if (state.shape.fields() != fields_) throw Error("the state has " + Describe(state.shape));
    for (; row_ < in.rows; ++row_) {
      if (out.room() == 0) return Progress::kMore;
      for (size_t layer = 0; layer < state.layers.size(); ++layer) {
        const KeyTable& keys = state.layers[layer]->keys();
        for (size_t first = 0, most = run_.options().morsel_rows; first < keys.size(); first += most) {
          Add(layer, {keys.keys() + first, std::min(most, keys.size() - first)}, out);
        }
      }
      if (state.base != nullptr) Add(state.layers.size(), {}, out);
    }
    row_ = 0;
    return Progress::kDone;
  }

 private:
  void Add(size_t layer, std::span<const Key> keys, Output& out) const {
    out[kLayer].Add(layer);
    out[kKeys].Add(Bytes{{reinterpret_cast<const char*>(keys.data()), keys.size_bytes()}});
    out.origins().push_back(row_);
  }

  Run& run_;
  size_t state_;
  size_t fields_;
  size_t row_ = 0;
};

// Gives the entries of pieces, with only the fields that are `wanted`.
class Scan final : public Kernel {
 public:
  Scan(Run& run, size_t state, const std::vector<bool>& wanted)
      : run_(run), state_(state), wanted_(wanted), cursor_(run.budget(), run.options().collide_hashes) {}

  Progress Process(const Chunk& in, Output& out) override {
    const StateView& state = run_.transaction().Read(state_);
    for (; row_ < in.rows; ++row_, begun_ = false) {
      const size_t layer = in[kLayer].ints()[row_];
      if (!std::exchange(begun_, true)) Begin(state, layer, in[kKeys].views()[row_].text());
      while (!cursor_.done(state)) {
        // Layers have been shared out already, and their rows are best used while they are in the processor's cache.
        if (out.room() == 0 || (layer < state.layers.size() && out.origins().size() >= run_.options().chunk_rows)) {
          return Progress::kMore;
        }
        out.CheckStop();
        AddEntries(state, out);
      }
    }
    row_ = 0;
    return Progress::kDone;
  }

 private:
  void Begin(const StateView& state, size_t layer, std::string_view bytes) {
    const std::span keys(reinterpret_cast<const Key*>(bytes.data()), bytes.size() / sizeof(Key));
    const size_t first = keys.empty() ? 0 : keys.data() - state.layers[layer]->keys().keys();
    cursor_.Confine(layer, first, first + keys.size());
    const auto values = wanted_.begin() + static_cast<ptrdiff_t>(state.shape.key_fields);
    const size_t decoded = std::find(wanted_.begin(), values, true) != values ? state.shape.key_fields : 0;
    if (!keys_ || keys_->width() != decoded) keys_.emplace(std::vector(decoded, Type::kAny), run_.budget());
  }

  void AddEntries(const StateView& state, Output& out) {
    Columns& keys = *keys_;
    keys.Clear();
    const auto entries = cursor_.Next(state, run_.options().chunk_rows, run_.transaction().now(), keys);
    const size_t arity = state.shape.key_fields;
    const size_t first = out.origins().size();
    for (size_t field = 0, made = 0; field < wanted_.size(); ++field) {
      if (!wanted_[field]) continue;
      ColumnBuilder& column = out[made++];
      if (field < arity) {
        column.Append(keys[field].view(), entries.size());
      } else {
        std::ranges::transform(entries, column.Extend<ValueView>(entries.size()),
                               [value = field - arity](Entry entry) { return entry.values()[value]; });
      }
      if (keys.arena().used() != 0) column.Keep(first, out.arena());
    }
    out.origins().resize(first + entries.size(), row_);
  }

  Run& run_;
  size_t state_;
  const std::vector<bool>& wanted_;
  StateCursor cursor_;
  std::optional<Columns> keys_;
  size_t row_ = 0;
  bool begun_ = false;
};

}  // namespace

Flow AddStateScan(Graph& graph, const Flow& flow, const std::string& state, Names out) {
  CheckDistinct(out);
  const size_t index = graph.states().Find(state);
  graph.states().AddReader(index, graph.origin(), out.size());
  NoteStateUse(graph, index);
  const auto cut = [index, fields = out.size()](Lane& lane) {
    return std::make_unique<Cut>(lane.run(), index, fields);
  };
  const NodeId pieces = graph.AddKernel(Cat("cut ", Quote(state), " into morsels"), flow.node, {},
                                        {.types = {Type::kInt, Type::kBytes}, .shape = Shape::kMany, .make = cut});
  const auto scan = [index, node = graph.nodes().size()](Lane& lane) {
    return std::make_unique<Scan>(lane.run(), index, lane.run().program().steps[node].wanted);
  };
  // As passed columns, they are made only if something reads them.
  const ColumnIds fields = graph.NewColumns(std::vector(out.size(), Type::kAny));
  const NodeId node = graph.Add({.label = Cat("scan ", Quote(state), " -> ", Listed(out)),
                                 .inputs = {{pieces, graph.node(pieces).made}},
                                 .passed = fields,
                                 .function = {.shape = Shape::kMany, .make = scan}});
  return flow.With(node, out, fields);
}

}  // namespace trident
