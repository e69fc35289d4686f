// Trident's three kinds of aggregator, made from plain lambdas. Parameters, nulls and hooks are as in function.h. The
// running value outlives each row, so it must own its strings.
#pragma once

#include <optional>
#include <span>
#include <utility>

#include "trident/function.h"
#include "trident/internal/fold.h"

namespace trident {

struct Aggregator : Recipe<BoundAggregator> {
  explicit Aggregator(Recipe recipe) : Recipe(std::move(recipe)) {}
};

namespace internal {

// Whether a running value can be read back from a state.
template <typename T>
concept Storable = requires(ValueView value) { Convert<T>::From(value); };

template <typename T>
inline constexpr bool kOwning = !std::same_as<T, std::string_view> && !std::same_as<T, ValueView>;

template <typename Init, typename Merge, typename T>
struct CombinerFold {
  using State = std::optional<T>;
  using Inputs = typename Signature<Init>::template Inputs<>;
  static constexpr Shape kShape = Shape::kOneToOne;
  static constexpr Combining kCombining = Combining::kInOrder;

  State Create(Budget& /*budget*/) const { return {}; }
  void Absorb(State& state, T value) const { state = state ? T((*merge)(std::move(*state), std::move(value))) : value; }
  void Add(const Chunk& in, auto state_of, Arena& /*arena*/) const {
    ForEachRow<Inputs>(in, [&](size_t row, auto... values) { Absorb(state_of(row), (*init)(std::move(values)...)); });
  }
  void Combine(State& state, State& later, Arena& /*arena*/) const {
    // A pane of a sliding window is combined into several.
    if (later) Absorb(state, *later);
  }
  void Finish(State& state, Output& out, size_t /*origin*/) const {
    Results<T>::Write(state ? T((*merge)(T(zero), T(*state))) : zero, out, {out.arena()});
  }
  void Load(State& state, ValueView saved, Arena& /*arena*/) const
    requires Storable<T>
  {
    Absorb(state, Convert<T>::From(saved));
  }

  std::shared_ptr<const Init> init;
  std::shared_ptr<const Merge> merge;
  T zero;
};

template <typename T, typename Reduce>
struct ReducerFold {
  using State = T;
  using Inputs = typename Signature<Reduce>::template Inputs<1>;
  static constexpr Shape kShape = Shape::kOneToOne;
  static constexpr Combining kCombining = Combining::kNever;

  State Create(Budget& /*budget*/) const { return initial; }
  void Add(const Chunk& in, auto state_of, Arena& /*arena*/) const {
    ForEachRow<Inputs>(in, [&](size_t row, auto... values) {
      State& state = state_of(row);
      state = (*reduce)(std::move(state), std::move(values)...);
    });
  }
  void Finish(State& state, Output& out, size_t /*origin*/) const { Results<T>::Write(state, out, {out.arena()}); }
  void Load(State& state, ValueView saved, Arena& /*arena*/) const
    requires Storable<T>
  {
    state = Convert<T>::From(saved);
  }

  T initial;
  std::shared_ptr<const Reduce> reduce;
};

template <typename Init, typename Step, typename Complete>
struct GeneralFold {
  using State = typename Signature<Init>::Result;
  using Inputs = typename Signature<Step>::template Inputs<1>;
  using Out = typename Signature<Complete>::Last;
  static constexpr Shape kShape = Shape::kMany;
  static constexpr Combining kCombining = Combining::kNever;

  State Create(Budget& /*budget*/) const { return (*init)(); }
  void Add(const Chunk& in, auto state_of, Arena& /*arena*/) const {
    ForEachRow<Inputs>(in, [&](size_t row, auto... values) { (*step)(state_of(row), std::move(values)...); });
  }
  void Finish(State& state, Output& out, size_t origin) const {
    Out emitter(out, origin);
    (*complete)(state, emitter);
  }

  std::shared_ptr<const Init> init;
  std::shared_ptr<const Step> step;
  std::shared_ptr<const Complete> complete;
};

template <typename Fold, typename Make>
Aggregator MakeAggregator(std::string name, std::vector<Type> types, Make make) {
  return Aggregator({std::move(name), true, [types = std::move(types), make = std::move(make)](const Binding& binding) {
                       Fold::Inputs::Check(binding);
                       binding.ExpectOut(types.size());
                       return FoldAccumulator<Fold>::Bind(make(binding), types);
                     }});
}

}  // namespace internal

// `init(fields...)` gives a row's value and `combine(a, b)` joins two. Threads fold parts of the input, and the parts
// are joined in input order, so `combine` must be associative but need not be commutative. `zero` is folded in once,
// first, and is the result for no rows.
template <typename Init, typename Combine>
Aggregator Combiner(Init init, Combine combine, typename internal::Signature<Init>::Result zero) {
  using T = decltype(zero);
  using Fold = internal::CombinerFold<Init, Combine, T>;
  static_assert(internal::kOwning<T>, "a running value outlives its row: use std::string or Value");
  return internal::MakeAggregator<Fold>("combiner", internal::Results<T>::Types(), [=](const Binding& binding) {
    return Fold{binding.Instantiate(init), binding.Instantiate(combine), zero};
  });
}

// Starts each group from `initial`; `reduce(value, fields...)` gives the next value, for each row in input order.
template <typename Reduce>
Aggregator Reducer(typename internal::Signature<Reduce>::Result initial, Reduce reduce) {
  using T = decltype(initial);
  using Fold = internal::ReducerFold<T, Reduce>;
  static_assert(internal::kOwning<T>, "a running value outlives its row: use std::string or Value");
  return internal::MakeAggregator<Fold>("reducer", internal::Results<T>::Types(), [=](const Binding& binding) {
    return Fold{initial, binding.Instantiate(reduce)};
  });
}

// `init()` makes a group's state, `aggregate(state&, fields...)` sees each row in input order, and
// `complete(state&, Emitter<...>&)` emits any number of rows.
template <typename Init, typename Step, typename Complete>
Aggregator GeneralAggregator(Init init, Step aggregate, Complete complete) {
  using Fold = internal::GeneralFold<Init, Step, Complete>;
  return internal::MakeAggregator<Fold>("aggregator", Fold::Out::Types(), [=](const Binding& binding) {
    return Fold{binding.Instantiate(init), binding.Instantiate(aggregate), binding.Instantiate(complete)};
  });
}

// Reduces several streams together; see MultiReduce in topology.h. `init(group)` makes a group's state,
// `execute(state&, stream, row)` sees each row with the index of its stream, and `complete(state&, Emitter<...>&)`
// emits any number of rows. `group` and `row` are of the type std::span<const ValueView>.
struct MultiReducer {
  template <typename Init, typename Execute, typename Complete>
  MultiReducer(Init init, Execute execute, Complete complete) : aggregator(Lower(init, execute, complete)) {}

  Aggregator aggregator;

 private:
  template <typename Init, typename Execute, typename Complete>
  static Aggregator Lower(Init init, Execute execute, Complete complete) {
    using State = std::optional<typename internal::Signature<Init>::Result>;
    return GeneralAggregator([] { return State(); },
                             [=](State& state, ValueView group, size_t stream, ValueView row) {
                               if (!state) state.emplace(init(group.items()));
                               execute(*state, stream, row.items());
                             },
                             [=](State& state, typename internal::Signature<Complete>::Last& out) {
                               if (!state) state.emplace(init(std::span<const ValueView>()));
                               complete(*state, out);
                             });
  }
};

}  // namespace trident
