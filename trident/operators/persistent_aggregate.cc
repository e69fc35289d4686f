#include <numeric>

#include "trident/operators/state_write.h"
#include "trident/operators/stored_fold.h"
#include "trident/text/message.h"

namespace trident {
namespace {

// Goes on from the stored value of each key. An aggregator that combines is handed the batch's saved value for the key,
// made in parallel by the step before; one that cannot is handed the rows.
class Persist final : public StateWrite {
 public:
  Persist(Run& run, std::span<const Type> in, const WriteTarget& target, const Grouping& grouping)
      : StateWrite(run, in, target),
        aggregator_(grouping.members[0].aggregator),
        arity_(grouping.key_types.size()),
        groups_(grouping, run),
        places_(run.budget()),
        ids_(run.budget()),
        reader_(grouping, run, false),
        saved_(run.NewOutput(std::array{Type::kAny})),
        results_(GroupReader::ResultTypes(grouping, false), run.budget()) {}

  void Reset() override {
    StateWrite::Reset();
    groups_.Clear();
    places_.clear();
    results_.Clear();
  }

 private:
  void Write(Lane& /*lane*/) override {
    ForEachSlice(run_, rows(), [this](const Chunk& in, size_t /*first*/) { Fold(in); });
    for (size_t first = 0; first < groups_.size(); first += ids_.size()) {
      run_.CheckStop();
      ids_.resize(std::min(run_.options().chunk_rows, groups_.size() - first));
      std::iota(ids_.begin(), ids_.end(), first);
      Store();
    }
  }

  void Fold(const Chunk& in) {
    const std::span<const uint32_t> places = Open(in.Fields(0, arity_));
    const uint32_t* groups = groups_.Locate(in.Fields(0, arity_));
    Accumulator& accumulator = groups_.accumulator(0);
    const Layer& written = layer();
    for (size_t row = 0; row < in.rows; ++row) {
      const uint32_t group = groups != nullptr ? groups[row] : 0;
      if (group == places_.size()) {
        places_.push_back(places[row]);
        if (const Entry entry = written.at(places[row]); entry.present())
          accumulator.Load(group, SavedValue(aggregator_, entry.value(0), entry.saved()), groups_.arena());
      }
      if (aggregator_.combining != Combining::kNever) accumulator.Load(group, in[arity_][row], groups_.arena());
    }
    if (aggregator_.combining == Combining::kNever) accumulator.Add(in.Fields(arity_), groups, groups_.arena());
  }

  void Store() {
    const bool apart = aggregator_.saving == Saving::kApart;
    saved_->Clear();
    if (apart) groups_.accumulator(0).Save(ids_, *saved_);
    const Column saved = (*saved_)[0].view();
    const Chunk results = reader_.Read(groups_, ids_);
    results_.Append(results);
    Layer& written = layer();
    for (size_t row = 0; row < results.rows; ++row) {
      written.Set(
          places_[ids_[row]], [&](size_t /*field*/) { return results[arity_][row]; }, apart ? saved[row] : ValueView());
    }
  }

  Chunk Results() override { return results_.view(true); }

  const BoundAggregator& aggregator_;
  const size_t arity_;
  Groups groups_;
  Buffer<uint32_t> places_;  // Each group's number in the written layer.
  Buffer<uint32_t> ids_;
  GroupReader reader_;
  std::unique_ptr<Output> saved_;
  Rows results_;
};

// The type of these built-ins' results depends on that of their input.
bool FollowsInputType(const Aggregator& aggregator) {
  return !aggregator.blocks && (aggregator.name == "sum" || aggregator.name == "min" || aggregator.name == "max");
}

}  // namespace

ValueView SavedValue(const BoundAggregator& aggregator, ValueView result, ValueView saved) {
  if (aggregator.saving == Saving::kAsResult) return result;
  if (saved.is_null()) throw Error("another step wrote this key's value, and this aggregate cannot go on from it");
  return saved;
}

StoredFold PlanStoredFold(Graph& graph, const Flow& flow, Names keys, const Aggregation& aggregation) {
  BoundAggregator aggregator = graph.Bind(aggregation.aggregator, flow, aggregation.in, aggregation.out);
  if (aggregator.saving == Saving::kNever || aggregator.types.size() != 1) {
    throw Error("only a built-in, or a combiner or reducer of one value that a field can hold, can go on from a state");
  }
  const std::string& name = aggregation.aggregator.name;
  const Flow grouped = flow.Only(keys);
  const ColumnIds in = flow.Find(aggregation.in);
  Flow held{flow.node, {}, Concat(grouped.ids, in)};
  if (aggregator.combining != Combining::kNever) held = AddGrouping(graph, grouped, {{name, in, aggregator}}, true);
  // Another step may have stored a value of another type than this one's input.
  if (FollowsInputType(aggregation.aggregator)) {
    const Flow any{flow.node, aggregation.in, graph.NewColumns(std::array{Type::kAny})};
    aggregator = graph.Bind(aggregation.aggregator, any, aggregation.in, aggregation.out);
  }
  return {held, {graph.TypesOf(grouped.ids), {{aggregator, in.size()}}}};
}

Flow NameStoredFold(const Flow& results, Names keys, Names out) {
  const std::span ids(results.ids);
  return Flow().With(results.node, keys, ids).With(results.node, out, ids.subspan(keys.size()));
}

Flow AddPersistentAggregate(Graph& graph, const Flow& flow, const std::string& state, Names keys,
                            const Aggregation& aggregation) {
  const StoredFold fold = PlanStoredFold(graph, flow, keys, aggregation);
  const Grouping& grouping = fold.grouping;
  const std::string& name = aggregation.aggregator.name;
  const WriteTarget target = PlanWrite(graph, state, StateShape{keys.size(), 1}, keys, aggregation.out);
  graph.states().AddAggregator(target.state, name, grouping.members[0].aggregator.saving == Saving::kApart);
  const Flow results = graph.AddBreaker(
      {.label = Cat("fold ", name, " into ", Quote(state)), .inputs = {{fold.in.node, fold.in.ids}}},
      GroupReader::ResultTypes(grouping, false), [target, grouping](Run& run, std::span<const Type> types) {
        return std::make_unique<Persist>(run, types, target, grouping);
      });
  return NameStoredFold(results, keys, aggregation.out);
}

}  // namespace trident
