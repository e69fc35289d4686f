// count, one, sum and avg.
#include <algorithm>

#include "trident/builtins.h"
#include "trident/functions/constant.h"
#include "trident/functions/value_fold.h"

namespace trident {
namespace {

using internal::Convert;

struct CountFold {
  using State = int64_t;
  static constexpr Shape kShape = Shape::kOneToOne;
  static constexpr Combining kCombining = Combining::kAnyOrder;

  static State Create(Budget& /*budget*/) { return 0; }
  static void Add(const Chunk& in, auto state_of, Arena& /*arena*/) {
    const size_t rows = in.rows;
    if (in.columns.empty()) {
      for (size_t row = 0; row < rows; ++row) ++state_of(row);
      return;
    }
    in[0].Visit([&](auto values) {
      for (size_t row = 0; row < rows; ++row) state_of(row) += values[row].is_null() ? 0 : 1;
    });
  }
  static void Combine(State& state, State& later, Arena& /*arena*/) { state += later; }
  static void Finish(State& state, Output& out, size_t /*origin*/) { out[0].Add(state); }
  static void Load(State& state, ValueView saved, Arena& /*arena*/) {
    if (__builtin_add_overflow(state, Convert<int64_t>::From(saved), &state)) internal::ThrowOverflow();
  }
};

// Has no running value, so adding rows costs nothing.
class OneAccumulator final : public Accumulator {
 public:
  void Resize(size_t /*groups*/) override {}
  void Add(const Chunk& /*in*/, const uint32_t* /*groups*/, Arena& /*arena*/) override {}
  void Combine(std::span<const uint32_t> /*into*/, Accumulator& /*later*/, std::span<const uint32_t> /*from*/,
               Arena& /*arena*/) override {}
  void Finish(std::span<const uint32_t> groups, Output& out) override { Fill(out[0], groups.size(), 1); }
  void Save(std::span<const uint32_t> groups, Output& out) override { Finish(groups, out); }
  void Load(uint32_t /*group*/, ValueView /*saved*/, Arena& /*arena*/) override {}
};

// Ints are added in 128 bits and checked at the end, so whether a sum overflows does not depend on the order of adding.
__extension__ using Whole = __int128;

int64_t Narrowed(Whole whole) {
  if (whole != static_cast<int64_t>(whole)) internal::ThrowOverflow();
  return static_cast<int64_t>(whole);
}

struct Total {
  void Take(ValueView value) {
    if (value.type() == Type::kInt) {
      whole += value.as_int();
    } else {
      real += Convert<double>::From(value);
      any_double = true;
    }
  }

  void Take(const Total& other) {
    whole += other.whole;
    real += other.real;
    any_double |= other.any_double;
  }

  double AsDouble() const { return static_cast<double>(whole) + real; }

  ValueView Result() const { return any_double ? ValueView(AsDouble()) : Narrowed(whole); }

  Whole whole = 0;
  double real = 0;
  bool any_double = false;
};

struct SumFold : ValueFold<SumFold> {
  using State = Total;

  static State Create(Budget& /*budget*/) { return {}; }
  static void Take(State& state, ValueView value, Arena& /*arena*/) { state.Take(value); }
  static void Combine(State& state, State& later, Arena& /*arena*/) { state.Take(later); }
  static void Finish(State& state, Output& out, size_t /*origin*/) { out[0].Add(state.Result()); }
  static void Load(State& state, ValueView saved, Arena& /*arena*/) {
    if (!saved.is_null()) state.Take(saved);
  }
};

struct IntSumFold : ValueFold<IntSumFold> {
  using State = Whole;

  static State Create(Budget& /*budget*/) { return 0; }
  static void Take(State& state, ValueView value, Arena& /*arena*/) { state += value.as_int(); }
  static void Combine(State& state, State& later, Arena& /*arena*/) { state += later; }
  static void Finish(State& state, Output& out, size_t /*origin*/) { *out[0].Extend<int64_t>(1) = Narrowed(state); }
  static void Load(State& state, ValueView saved, Arena& /*arena*/) {
    if (!saved.is_null()) state += Convert<int64_t>::From(saved);
  }
};

struct AvgFold : ValueFold<AvgFold> {
  struct State {
    Total total;
    int64_t count = 0;
  };

  static State Create(Budget& /*budget*/) { return {}; }
  static void Take(State& state, ValueView value, Arena& /*arena*/) {
    state.total.Take(value);
    ++state.count;
  }
  static void Combine(State& state, State& later, Arena& /*arena*/) {
    state.total.Take(later.total);
    state.count += later.count;
  }
  static void Finish(State& state, Output& out, size_t /*origin*/) {
    out[0].Add(state.count == 0 ? ValueView() : state.total.AsDouble() / static_cast<double>(state.count));
  }
  static ValueView Save(const State& state, Arena& arena) {
    return arena.Copy(ValueView::List(std::array<ValueView, 2>{state.total.AsDouble(), state.count}));
  }
  static void Load(State& state, ValueView saved, Arena& /*arena*/) {
    state.total.Take(saved.items()[0]);
    state.count += saved.items()[1].as_int();
  }
};

}  // namespace

Aggregator Count() {
  return Aggregator({"count", false, [](const Binding& binding) {
                       binding.ExpectIn(std::min<size_t>(binding.in.size(), 1));
                       binding.ExpectOut(1);
                       return internal::FoldAccumulator<CountFold>::Bind({}, {Type::kInt});
                     }});
}

Aggregator One() {
  return Aggregator({"one", false, [](const Binding& binding) {
                       binding.ExpectOut(1);
                       return BoundAggregator{.types = {Type::kInt},
                                              .make = [](Run& /*run*/) { return std::make_unique<OneAccumulator>(); }};
                     }});
}

// The sum of no doubles is the int 0.
Aggregator Sum() {
  return WithIntFold<IntSumFold>(
      OfOneField("sum", Type::kDouble, SumFold(), [](Type field) { return field == Type::kInt ? field : Type::kAny; }));
}

Aggregator Avg() { return OfOneField("avg", Type::kDouble, AvgFold(), Always(Type::kDouble)); }

}  // namespace trident
