// The aggregators that windows add to the user's.
#include <algorithm>
#include <numeric>

#include "trident/windows/window_plan.h"

namespace trident {
namespace {

struct SpanFold {
  struct State {
    int64_t least;
    int64_t greatest;
  };
  static constexpr Shape kShape = Shape::kOneToOne;
  static constexpr Combining kCombining = Combining::kAnyOrder;

  static State Create(Budget& /*budget*/) { return {kAfterAll, kBeforeAll}; }
  static void Widen(State& state, State more) {
    state = {std::min(state.least, more.least), std::max(state.greatest, more.greatest)};
  }
  static void Add(const Chunk& in, auto state_of, Arena& /*arena*/) {
    const int64_t* const times = in[0].ints();
    for (size_t row = 0; row < in.rows; ++row) Widen(state_of(row), {times[row], times[row]});
  }
  static void Combine(State& state, State& later, Arena& /*arena*/) { Widen(state, later); }
  static void Finish(State& state, Output& out, size_t /*origin*/) {
    out[0].Add(state.least);
    out[1].Add(state.greatest);
  }
};

// Keeps each group's values as one list, row after row, and runs the real aggregator over them at the end.
class HeldRows final : public Accumulator {
 public:
  HeldRows(Run& run, const BoundAggregator& real, std::span<const Type> inputs)
      : run_(run), real_(real), inputs_(inputs), width_(std::max<size_t>(inputs.size(), 1)), lists_(run.budget()) {}

  void Resize(size_t groups) override { lists_.resize(groups, {}); }

  void Add(const Chunk& in, const uint32_t* groups, Arena& arena) override {
    for (size_t row = 0; row < in.rows; ++row) {
      for (size_t field = 0; field < width_; ++field) {
        Append(groups != nullptr ? groups[row] : 0, inputs_.empty() ? ValueView() : in[field][row], arena);
      }
    }
  }

  void Combine(std::span<const uint32_t> into, Accumulator& later, std::span<const uint32_t> from,
               Arena& arena) override {
    for (size_t i = 0; i < into.size(); ++i) Load(into[i], static_cast<HeldRows&>(later).ListOf(from[i]), arena);
  }

  void Finish(std::span<const uint32_t> groups, Output& out) override {
    const std::unique_ptr<Accumulator> real = real_.make(run_);
    real->Resize(groups.size());
    Arena arena(run_.budget());
    Columns rows(inputs_, run_.budget());
    std::vector<uint32_t> ids;
    for (uint32_t id = 0; id < groups.size(); ++id) {
      const std::span<const ValueView> values = ListOf(groups[id]).items();
      rows.Clear();
      for (size_t i = 0; !inputs_.empty() && i < values.size(); ++i) rows[i % width_].Add(values[i]);
      ids.assign(values.size() / width_, id);
      real->Add({rows.view(), ids.size()}, ids.data(), arena);
    }
    ids.resize(groups.size());
    std::iota(ids.begin(), ids.end(), 0);
    real->Finish(ids, out);
    for (size_t field = 0; field < out.width(); ++field) out[field].Keep(0, out.arena());
  }

  void Save(std::span<const uint32_t> groups, Output& out) override {
    for (const uint32_t group : groups) out[0].Add(ListOf(group));
  }

  void Load(uint32_t group, ValueView saved, Arena& arena) override {
    for (const ValueView value : saved.items()) Append(group, value, arena);
  }

 private:
  struct List {
    std::span<ValueView> room;
    size_t size = 0;
  };

  ValueView ListOf(uint32_t group) const { return ValueView::List(lists_[group].room.first(lists_[group].size)); }

  void Append(uint32_t group, ValueView value, Arena& arena) {
    List& list = lists_[group];
    if (list.size == list.room.size()) {
      const std::span<ValueView> room = arena.AllocateItems(std::max(2 * list.size, width_));
      std::ranges::copy(list.room, room.begin());
      list.room = room;
    }
    list.room[list.size++] = arena.Copy(value);
  }

  Run& run_;
  const BoundAggregator& real_;
  std::span<const Type> inputs_;
  // A row of no fields is one null.
  size_t width_;
  Buffer<List> lists_;
};

}  // namespace

BoundAggregator Span() { return internal::FoldAccumulator<SpanFold>::Bind({}, {Type::kInt, Type::kInt}); }

BoundAggregator MadeCombinable(BoundAggregator aggregator, std::vector<Type> inputs, bool& holds_rows) {
  if (aggregator.combining != Combining::kNever && aggregator.saving != Saving::kNever &&
      aggregator.types.size() == 1) {
    return aggregator;
  }
  holds_rows = true;
  return {aggregator.types, aggregator.shape, Combining::kInOrder, Saving::kApart,
          [aggregator, inputs = std::move(inputs)](Run& run) {
            return std::make_unique<HeldRows>(run, aggregator, inputs);
          }};
}

}  // namespace trident
