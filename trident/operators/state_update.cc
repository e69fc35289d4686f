#include <algorithm>

#include "trident/operators/operators.h"
#include "trident/operators/state_write.h"
#include "trident/text/message.h"

namespace trident {
namespace {

struct UpdatePlan {
  WriteTarget target;
  size_t keys;
  size_t inputs;
  // Its first result is the new value.
  BoundFunction function;
};

class Update final : public StateWrite {
 public:
  Update(Run& run, std::span<const Type> in, const UpdatePlan& plan)
      : StateWrite(run, in, plan.target),
        plan_(plan),
        out_(run.NewOutput(plan.function.types)),
        results_(std::span(plan.function.types).subspan(1), run.budget()),
        columns_(run.budget()),
        values_(run.budget()),
        calls_(run.budget()) {}

  void Reset() override {
    StateWrite::Reset();
    results_.Clear();
    calls_.clear();
    call_ = 0;
  }

 private:
  void Write(Lane& lane) override {
    if (kernel_ == nullptr) kernel_ = plan_.function.make(lane);
    Layer& written = layer();
    ForEachSlice(run_, rows(), [&](const Chunk& in, size_t /*first*/) {
      const std::span<const uint32_t> ids = Open(in.Fields(0, plan_.keys));
      calls_.resize(written.size(), 0);
      // The function is handed as many rows at once as have distinct keys, since none of those depends on another.
      for (size_t first = 0; first < in.rows; first += values_.size()) {
        const uint32_t call = ++call_;
        values_.resize(in.rows - first);
        size_t count = 0;
        for (const uint32_t id : ids.subspan(first)) {
          if (std::exchange(calls_[id], call) == call) break;
          values_[count++] = written.at(id).value(0);
        }
        values_.resize(count);
        Apply(in, first, ids.subspan(first, count), written);
      }
    });
  }

  void Apply(const Chunk& in, size_t first, std::span<const uint32_t> ids, Layer& written) {
    columns_.clear();
    for (const Column& column : in.Fields(plan_.keys, plan_.inputs).columns) columns_.push_back(column.From(first));
    columns_.push_back({Type::kAny, values_.data()});
    out_->Clear();
    kernel_->Process({columns_, ids.size()}, *out_);
    const Chunk made{out_->view(), ids.size()};
    results_.Append(made.Fields(1));
    made[0].Visit([&](auto updated) {
      for (size_t row = 0; row < ids.size(); ++row) {
        // A row that the function passed over must not delete the key.
        const ValueView value = updated[row].is_null() && PassedOver(row) ? values_[row] : updated[row];
        if (value.is_null()) {
          written.Delete(ids[row]);
        } else {
          written.Set(ids[row], [value](size_t /*field*/) { return value; });
        }
      }
    });
  }

  bool PassedOver(size_t row) const {
    return std::ranges::any_of(plan_.function.skips_nulls_in,
                               [&](size_t field) { return columns_[field][row].is_null(); });
  }

  Chunk Results() override {
    columns_.clear();
    columns_.append(results_.view().columns);
    columns_.append(rows().Fields(plan_.keys + plan_.inputs).columns);
    return {columns_, results_.size(), true};
  }

  const UpdatePlan& plan_;
  std::unique_ptr<Kernel> kernel_;
  std::unique_ptr<Output> out_;
  Rows results_;
  Buffer<Column> columns_;
  Buffer<ValueView> values_;
  // For each key of the layer, the number of the last call of the function that had it.
  Buffer<uint32_t> calls_;
  uint32_t call_ = 0;
};

}  // namespace

Flow AddStateUpdate(Graph& graph, const Flow& flow, const std::string& state, Names key, Names in,
                    const Function& update, Names out) {
  const Fields value = {"(value)"};
  const Flow with_value = flow.With(flow.node, value, graph.NewColumns(std::array{Type::kAny}));
  BoundFunction function =
      graph.Bind(update, with_value, Concat(Fields(in.begin(), in.end()), value), Concat(value, out));
  if (function.shape != Shape::kOneToOne) throw Error("an update returns its values, and cannot emit them");
  if (std::ranges::count(function.skips_nulls_in, in.size()) != 0) {
    throw Error("the key's value may be absent, so take it as a std::optional or a ValueView");
  }
  const std::vector<Type> types(function.types.begin() + 1, function.types.end());
  const UpdatePlan plan{PlanWrite(graph, state, StateShape{key.size(), 1}, key, Fields{"value"}), key.size(), in.size(),
                        std::move(function)};
  const Flow after = graph.AddBreaker(
      {.label = Cat("update ", Quote(state), " by ", Listed(key), " with ", update.name),
       .inputs = {{flow.node, Concat(flow.Find(key), flow.Find(in)), flow.ids}}},
      types, [plan](Run& run, std::span<const Type> held) { return std::make_unique<Update>(run, held, plan); });
  const std::span ids(after.ids);
  return Flow().With(after.node, flow.names, ids.subspan(out.size())).With(after.node, out, ids);
}

}  // namespace trident
