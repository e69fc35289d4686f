#include "trident/builtins.h"
#include "trident/functions/value_fold.h"

namespace trident {
namespace {

template <typename Fold>
void TakeAll(typename Fold::State& state, const auto& values, Arena& arena) {
  for (const ValueView value : values) Fold::Take(state, value, arena);
}

struct CollectFold : ValueFold<CollectFold, Combining::kInOrder> {
  struct State {
    std::span<const ValueView> items() const { return room.first(size); }

    std::span<ValueView> room;
    size_t size = 0;
  };

  static State Create(Budget& /*budget*/) { return {}; }
  void Add(const Chunk& in, auto state_of, Arena& arena) const {
    const auto fetching_ahead = [&](size_t row) -> State& {
      const State& ahead = state_of(std::min(row + 16, in.rows - 1));
      __builtin_prefetch(ahead.room.data() + ahead.size);
      return state_of(row);
    };
    ValueFold::Add(in, fetching_ahead, arena);
  }
  [[gnu::always_inline]] static void Take(State& state, ValueView value, Arena& arena) {
    if (state.size == state.room.size()) {
      const std::span<ValueView> room = arena.AllocateItems(std::max<size_t>(2 * state.size, 2));
      std::ranges::copy(state.room, room.begin());
      state.room = room;
    }
    state.room[state.size++] = arena.Copy(value);
  }
  static void Combine(State& state, State& later, Arena& arena) { TakeAll<CollectFold>(state, later.items(), arena); }
  static void Finish(State& state, Output& out, size_t /*origin*/) { out[0].Add(ValueView::List(state.items())); }
  static void Load(State& state, ValueView saved, Arena& arena) {
    if (saved.type() != Type::kList) internal::ThrowWrongType(Type::kList, saved);
    TakeAll<CollectFold>(state, saved.items(), arena);
  }
};

}  // namespace

Aggregator Collect() { return OfOneField("collect", Type::kAny, CollectFold(), Always(Type::kList)); }

}  // namespace trident
