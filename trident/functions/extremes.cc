// min and max.
#include "trident/builtins.h"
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

  [[gnu::always_inline]] static void Take(State& state, ValueView value, Arena& arena) {
    const int order = Compare(value, state.best) * kBetter;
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
    if (!saved.is_null()) Take(state, saved, arena);
  }
};

}  // namespace

Aggregator Min() { return OfOneField("min", Type::kAny, ExtremeFold<-1>(), std::identity()); }
Aggregator Max() { return OfOneField("max", Type::kAny, ExtremeFold<1>(), std::identity()); }

}  // namespace trident
