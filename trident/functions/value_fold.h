#pragma once

#include <string>
#include <utility>

#include "trident/aggregator.h"

namespace trident {

// The part of a Fold that built-ins of one field share: `Self::Take(state, value, arena)` sees each value but nulls.
template <typename Self, Combining kHow = Combining::kAnyOrder>
struct ValueFold {  // NOLINT(bugprone-crtp-constructor-accessibility): folds are aggregates.
  static constexpr Shape kShape = Shape::kOneToOne;
  static constexpr Combining kCombining = kHow;

  void Add(const Chunk& in, auto state_of, Arena& arena) const {
    in[0].Visit([&, rows = in.rows](auto values) {
      for (size_t row = 0; row < rows; ++row) {
        if (const ValueView value = values[row]; !value.is_null()) Self::Take(state_of(row), value, arena);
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
