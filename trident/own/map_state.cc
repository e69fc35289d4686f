#include "trident/map_state.h"

#include <mutex>
#include <numeric>
#include <set>

#include "trident/api/blueprint.h"
#include "trident/operators/stored_fold.h"
#include "trident/own/map_update.h"
#include "trident/streams/stream_plan.h"
#include "trident/text/message.h"

namespace trident {
namespace {

std::vector<ValueView> ValuesOf(const Tuple& row) {
  std::vector<ValueView> values(row.size());
  for (size_t field = 0; field < values.size(); ++field) values[field] = row[field];
  return values;
}

Value KeyOf(const Tuple& row) { return ValueView::List(ValuesOf(row)); }

class MapFold final : public Staging {
 public:
  MapFold(const Place& place, const MapState& state, const Grouping& grouping, bool rereads)
      : Staging(place),
        state_(state),
        aggregator_(grouping.members[0].aggregator),
        arity_(grouping.key_types.size()),
        rereads_(rereads),
        groups_(grouping, run_),
        reader_(grouping, run_, false),
        saved_(run_.NewOutput(std::array{Type::kAny})) {}

  void Reset() override {
    Staging::Reset();
    groups_.Clear();
  }

 private:
  std::function<void()> Stage(const Attempt& attempt, const Chunk& rows) override {
    const auto update = std::make_shared<MapUpdate>(state_, attempt, rereads_);
    ForEachSlice(run_, rows, [&](const Chunk& in, size_t /*first*/) { Fold(in, *update); });
    std::vector<uint32_t> ids;
    for (size_t first = 0; first < groups_.size(); first += ids.size()) {
      ids.resize(std::min(run_.options().chunk_rows, groups_.size() - first));
      std::iota(ids.begin(), ids.end(), first);
      Store(ids, *update);
    }
    return [update] { update->Commit(); };
  }

  void Fold(const Chunk& in, MapUpdate& update) {
    const Chunk keys = in.Fields(0, arity_);
    const uint32_t* groups = groups_.Locate(keys);
    const auto group_of = [groups](size_t row) { return groups != nullptr ? groups[row] : 0; };
    const size_t known = update.size();
    std::vector<Value> fresh;
    for (size_t row = 0; row < in.rows; ++row) {
      if (group_of(row) == known + fresh.size()) fresh.push_back(KeyOf({keys.columns, row}));
    }
    update.Open(fresh);
    Accumulator& accumulator = groups_.accumulator(0);
    for (size_t group = known; group < update.size(); ++group) {
      if (const std::optional<Total>& total = update.before(group)) {
        const ValueView saved = SavedValue(aggregator_, total->value, total->saved);
        accumulator.Load(group, groups_.arena().Copy(saved), groups_.arena());
      }
    }
    if (aggregator_.combining == Combining::kNever) return accumulator.Add(in.Fields(arity_), groups, groups_.arena());
    for (size_t row = 0; row < in.rows; ++row) accumulator.Load(group_of(row), in[arity_][row], groups_.arena());
  }

  void Store(std::span<const uint32_t> ids, MapUpdate& update) {
    const bool apart = aggregator_.saving == Saving::kApart;
    saved_->Clear();
    if (apart) groups_.accumulator(0).Save(ids, *saved_);
    const Column saved = (*saved_)[0].view();
    const Chunk results = reader_.Read(groups_, ids);
    for (size_t row = 0; row < results.rows; ++row) {
      std::vector<ValueView> values = ValuesOf({results.columns, row});
      const Value value = update.Set(ids[row], {values.back(), apart ? saved[row] : ValueView()});
      values.back() = value;
      Emit(values);
    }
  }

  const MapState& state_;
  const BoundAggregator& aggregator_;
  const size_t arity_;
  const bool rereads_;
  Groups groups_;
  GroupReader reader_;
  std::unique_ptr<Output> saved_;
};

// An entry remembers one batch, so a second writer would hide the first one's repeats, and race with it.
void ClaimMap(Graph& graph, const MapState& state) {
  struct Claims {
    std::mutex mutex;
    // The services stand for one compiled topology.
    std::set<std::pair<const Services*, const BackingMap*>> held;
  };
  static const auto claims = std::make_shared<Claims>();
  const auto claim = [&state](const Binding& binding) {
    const std::pair key(&binding.services, state.map.get());
    const std::lock_guard lock(claims->mutex);
    if (!claims->held.insert(key).second) {
      throw Error(Cat("an earlier step writes the map ", Quote(state.name), " too; merge their rows first"));
    }
    binding.services.OnCleanup([all = claims, key] {
      const std::lock_guard releasing(all->mutex);
      all->held.erase(key);
    });
    return true;
  };
  graph.Bind(Recipe<bool>{.bind = claim}, {}, {}, {});
}

void CheckMap(const MapState& state) {
  if (state.map == nullptr) throw Error(Cat("the map ", Quote(state.name), " is null"));
}

}  // namespace

MapState TransactionalMap(std::string name, std::shared_ptr<BackingMap> map) {
  return {std::move(name), std::move(map), Delivery::kTransactional};
}

MapState OpaqueMap(std::string name, std::shared_ptr<BackingMap> map) {
  return {std::move(name), std::move(map), Delivery::kOpaque};
}

MapState NonTransactionalMap(std::string name, std::shared_ptr<BackingMap> map) {
  return {std::move(name), std::move(map), Delivery::kNonTransactional};
}

Assembly PersistentAggregate(MapState state, Fields keys, Fields in, Aggregator aggregator, Fields out) {
  CheckMap(state);
  const auto build = [state = std::move(state), keys = std::move(keys),
                      aggregation = Aggregation{std::move(in), std::move(aggregator), std::move(out)}](
                         Graph& graph, std::span<const Flow> flows) {
    const auto& stream = static_cast<const StreamPlan&>(graph.stream());
    const bool rereads = stream.kind == StreamPlan::Kind::kStream && stream.source.rereads;
    ClaimMap(graph, state);
    const StoredFold fold = PlanStoredFold(graph, flows[0], keys, aggregation);
    const auto make = [state, grouping = fold.grouping, rereads](const Staging::Place& place) {
      return std::make_unique<MapFold>(place, state, grouping, rereads);
    };
    const std::vector<Type> types = Concat(fold.grouping.key_types, std::array{Type::kAny});
    const Flow results =
        AddStaging(graph, fold.in, {"the map " + Quote(state.name), state.delivery, types, make, false});
    return NameStoredFold(results, keys, aggregation.out);
  };
  return [build](const Stream& stream) { return Definition::Add({&stream, 1}, "persistent_aggregate", build); };
}

StaticState MapGet(MapState state) {
  CheckMap(state);
  return StaticState([map = std::move(state.map)](std::span<const Tuple> rows) {
    std::vector<Value> keys(rows.size());
    std::ranges::transform(rows, keys.begin(), KeyOf);
    std::vector<Row> found;
    for (const MapEntry& entry : GetEntries(*map, keys)) {
      found.push_back(entry.current ? Row{entry.current->value} : Row());
    }
    return found;
  });
}

}  // namespace trident
