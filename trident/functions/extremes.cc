// min and max.
#include "trident/builtins.h"
#include "trident/data/column_loops.h"
#include "trident/data/content.h"
#include "trident/functions/value_fold.h"

namespace trident {
namespace {

template <int kBetter>
struct ExtremeFold : ValueFold<ExtremeFold<kBetter>> {
  // The content of the best value is overwritten in place, so rising input does not fill the arena.
  struct State {
    ValueView best;
    std::span<ValueView> room;
  };

  static State Create(Budget& /*budget*/) { return {}; }

  static void Add(const Chunk& in, auto state_of, Arena& arena) {
    in[0].Visit([&, rows = in.rows](auto values) {
      for (size_t row = 0; row < rows; ++row) {
        const ValueView value = values[row];
        if (value.is_null()) continue;
        FetchAhead(values, rows, row);
        State& state = state_of(row);
        Take(state, value, ComparePadded(value, state.best) * kBetter, arena);
      }
    });
  }

  // `order` is positive if `value` is the better.
  [[gnu::always_inline]] static void Take(State& state, ValueView value, int order, Arena& arena) {
    // Of an int and an equal double the int is kept, whichever came first.
    if (order > 0 || state.best.is_null() || (order == 0 && value.type() < state.best.type())) [[unlikely]] {
      state = value.type() < Type::kString ? State{value, state.room} : Stored(value, state.room, arena);
    }
  }

  static State Stored(ValueView value, std::span<ValueView> room, Arena& arena) {
    const size_t cells = ContentBytes(value) / sizeof(ValueView) + 1;
    if (cells > room.size()) room = arena.AllocateItems(std::max(cells, 2 * room.size()));
    return {CopyContent(value, reinterpret_cast<char*>(room.data())), room};
  }

  static void Combine(State& state, State& later, Arena& arena) { Load(state, later.best, arena); }
  static void Finish(State& state, Output& out, size_t /*origin*/) { out[0].Add(state.best); }
  static void Load(State& state, ValueView saved, Arena& arena) {
    if (!saved.is_null()) Take(state, saved, Compare(saved, state.best) * kBetter, arena);
  }
};

template <int kBetter>
struct IntExtremeFold : ValueFold<IntExtremeFold<kBetter>> {
  struct State {
    int64_t best = kBetter > 0 ? INT64_MIN : INT64_MAX;
    bool any = false;
  };

  static State Create(Budget& /*budget*/) { return {}; }
  static void Take(State& state, ValueView value, Arena& /*arena*/) {
    state = {kBetter > 0 ? std::max(state.best, value.as_int()) : std::min(state.best, value.as_int()), true};
  }
  static void Combine(State& state, State& later, Arena& arena) {
    if (later.any) Take(state, later.best, arena);
  }
  static void Finish(State& state, Output& out, size_t /*origin*/) { out[0].Add(state.any ? state.best : ValueView()); }
  static void Load(State& state, ValueView saved, Arena& arena) {
    if (!saved.is_null()) Take(state, internal::Convert<int64_t>::From(saved), arena);
  }
};

template <int kBetter>
Aggregator Extreme(std::string name) {
  return WithIntFold<IntExtremeFold<kBetter>>(
      OfOneField(std::move(name), Type::kAny, ExtremeFold<kBetter>(), std::identity()));
}

}  // namespace

Aggregator Min() { return Extreme<-1>("min"); }
Aggregator Max() { return Extreme<1>("max"); }

}  // namespace trident
