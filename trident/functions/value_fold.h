#pragma once

#include <string>
#include <utility>

#include "trident/aggregator.h"
#include "trident/data/column_loops.h"

namespace trident {

// Goes a cache line at a time.
template <typename T>
[[gnu::always_inline]] inline void ForEachNumber(const T* values, size_t rows, const auto& use) {
  size_t row = 0;
  for (; row + 8 <= rows; row += 8) {
    FetchBeyond(values + row);
#pragma GCC unroll 8
    for (size_t i = 0; i < 8; ++i) use(row + i, values[row + i]);
  }
  for (; row < rows; ++row) use(row, values[row]);
}

// The part of a Fold that built-ins of one field share: `Self::Take(state, value, arena)` sees each value but nulls.
template <typename Self, Combining kHow = Combining::kAnyOrder>
struct ValueFold {  // NOLINT(bugprone-crtp-constructor-accessibility): folds are aggregates.
  static constexpr Shape kShape = Shape::kOneToOne;
  static constexpr Combining kCombining = kHow;

  void Add(const Chunk& in, auto state_of, Arena& arena) const {
    const Column& column = in[0];
    const auto take = [&](size_t row, ValueView value) { Self::Take(state_of(row), value, arena); };
    if (column.nulls == nullptr && column.type == Type::kInt) return ForEachNumber(column.ints(), in.rows, take);
    if (column.nulls == nullptr && column.type == Type::kDouble) return ForEachNumber(column.doubles(), in.rows, take);
    column.Visit([&, rows = in.rows](auto values) {
      for (size_t row = 0; row < rows; ++row) {
        if (const ValueView value = values[row]; !value.is_null()) take(row, value);
      }
    });
  }
};

// An aggregator of one field of the type `takes`. `result(type)` gives its result's type for the field's.
template <typename Fold, typename Result>
Aggregator OfOneField(std::string name, Type takes, Fold fold, Result result) {
  return Aggregator({std::move(name), false, [takes, fold, result](const Binding& binding) {
                       binding.ExpectIn(1);
                       binding.ExpectOut(1);
                       binding.ExpectType(0, takes);
                       return internal::FoldAccumulator<Fold>::Bind(fold, {result(binding.types[0])});
                     }});
}

// Gives a field of ints to `IntFold`, whose smaller running values keep more groups in cache.
template <typename IntFold>
Aggregator WithIntFold(Aggregator aggregator) {
  aggregator.bind = [general = std::move(aggregator.bind)](const Binding& binding) {
    BoundAggregator bound = general(binding);
    return binding.types[0] == Type::kInt ? internal::FoldAccumulator<IntFold>::Bind({}, bound.types) : bound;
  };
  return aggregator;
}

inline auto Always(Type type) {
  return [type](Type /*field*/) { return type; };
}

}  // namespace trident
