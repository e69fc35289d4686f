// Where a join that has spilled meets the plan.
#include "trident/operators/spill/spilled_join.h"

namespace trident {
namespace {

// About what a row takes in the join's table, beside its values.
constexpr size_t kRowBytes = 56;

class Detour final : public Sink, public Source {
 public:
  Detour(Run& run, std::span<const Type> in, const SpilledJoin::Shape& shape, const SpilledJoin::Table& table)
      : run_(run), in_(in), shape_(shape), table_(table), arrivals_(run) {
    table.rows.SpillTo({kRowBytes, table.types.size(), [this](const Chunk& rows) { Started().AddRight(rows); }});
  }

  void Consume(const Chunk& in, Lane& lane) override {
    if (join_ == nullptr) return;
    Arrivals& arrivals = arrivals_.Get(lane.index(), run_.budget());
    arrivals.Add(lane.morsel(), in.rows);
    join_->AddLeft(arrivals.Into(in, in_.size()));
  }

  Work Finish(size_t round, Lane& /*lane*/) override { return round == 0 && join_ != nullptr ? join_->Join() : Work(); }

  size_t CountMorsels() override { return join_ != nullptr ? join_->results().CountMorsels() : 0; }
  bool HasMore() override { return join_ != nullptr && join_->results().HasMore(); }
  Chunk Read(size_t morsel, Lane& lane) override { return join_->results().Read(morsel, lane); }

  void Reset() override { join_ = nullptr; }

 private:
  SpilledJoin& Started() {
    const std::lock_guard lock(mutex_);
    if (join_ == nullptr) join_ = std::make_unique<SpilledJoin>(run_, in_, table_.types, shape_);
    return *join_;
  }

  Run& run_;
  std::span<const Type> in_;
  const SpilledJoin::Shape& shape_;
  const SpilledJoin::Table table_;
  std::mutex mutex_;
  std::unique_ptr<SpilledJoin> join_;  // Null unless the table has spilled.
  PerLane<Arrivals> arrivals_;
};

}  // namespace

Flow AddSpilledJoin(Graph& graph, const Flow& left, Names keys, const ColumnIds& passed,
                    const SpilledJoin::Shape& shape, const std::function<SpilledJoin::Table(Run&)>& table) {
  const size_t slot = graph.AddOperator([shape, table](Run& run, std::span<const Type> in) {
    return std::make_unique<Detour>(run, in, shape, table(run));
  });
  const ColumnIds payload = left.Without(keys).ids;
  const ColumnIds rest = graph.NewColumns(graph.TypesOf(payload));
  const ColumnIds made = graph.NewColumns(shape.key_types);
  const NodeId aside = graph.Add({.role = Role::kSink,
                                  .label = "join on disk, if the table did not fit in memory",
                                  .inputs = {{left.node, left.Find(keys), payload}},
                                  .passed = rest,
                                  .slot = slot});
  const NodeId joined = graph.Add({.role = Role::kSource,
                                   .label = "the rows joined on disk",
                                   .made = made,
                                   .passed = Concat(rest, passed),
                                   .slot = slot,
                                   .after = {aside}});
  return {joined, {}, Concat(made, rest)};
}

}  // namespace trident
