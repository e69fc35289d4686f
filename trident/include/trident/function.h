// Functions and filters, made from plain lambdas.
//
// A parameter is a bool, an integer, a double, std::string_view, std::string, Bytes, a std::vector of these, or a
// Value or ValueView for anything; one Tuple takes the whole row. A null reaches only std::optional, Value and
// ValueView: for any other parameter the function is not called, and the row gives null, no rows, or is dropped.
// Views last until the function returns.
//
// One copy of a function object serves every thread, so its call operator is const. It may have the hooks
// `void Prepare(Services&)`, run when the topology is compiled, and `void Cleanup()`, run after its last call.
#pragma once

#include <memory>
#include <utility>

#include "absl/status/statusor.h"
#include "trident/error.h"
#include "trident/internal/convert.h"
#include "trident/internal/kernel.h"

namespace trident {

// The last parameter of a function that makes any number of rows. What is emitted is copied.
template <typename... Ts>
class Emitter {
 public:
  Emitter(Output& out, size_t origin, std::string_view source = {}) : out_(out), origin_(origin), source_(source) {}

  [[gnu::always_inline]] void Emit(const Ts&... values) {
    out_.CheckStop();
    [[maybe_unused]] size_t field = 0;
    (internal::Put<Ts>(out_[field++], values, {out_.arena(), source_}), ...);
    out_.EndRow(origin_);
  }

  static std::vector<Type> Types() { return {internal::Convert<Ts>::kType...}; }

 private:
  Output& out_;
  uint32_t origin_;
  std::string_view source_;
};

namespace internal {

template <typename T>
inline constexpr bool kIsEmitter = false;
template <typename... Ts>
inline constexpr bool kIsEmitter<Emitter<Ts...>> = true;

template <typename F>
inline constexpr Shape kShapeOf = kIsEmitter<typename Signature<F>::Last> ? Shape::kMany : Shape::kOneToOne;

inline std::string_view FirstText(const Chunk& in, size_t row) {
  if (in.columns.empty() || in[0].is_numbers()) return {};
  const ValueView value = in[0].views()[row];
  return value.has_text() ? value.text() : std::string_view();
}

// Keeps the rows for which `keep(row)` holds, with no branch on the outcome.
template <typename Keep>
void Select(size_t rows, Output& out, Keep keep) {
  uint32_t* const kept = out.origins().Extend(rows);
  size_t count = 0;
  for (uint32_t row = 0; row < rows; ++row) {
    kept[count] = row;
    count += static_cast<size_t>(keep(row));
  }
  out.origins().resize(count);
}

// For a kernel that cannot pause within a row. Given one long text, it runs on a thread of its own, and the rows that
// it ends with Output::EndRow go on to the next steps meanwhile, a block at a time.
std::unique_ptr<Kernel> Relayed(std::unique_ptr<Kernel> kernel, Lane& lane);

template <typename F, Shape kShape>
class LambdaKernel final : public Kernel {
  using Types = Signature<F>;
  using Inputs = typename Types::template Inputs<0, kShape == Shape::kMany ? 1 : 0>;
  static_assert(Types::template kConst<F>, "threads share a step's function, so it cannot be mutable");

 public:
  explicit LambdaKernel(const F& function) : function_(function) {}

  static Recipe<BoundFunction> MakeRecipe(F function) {
    return {"lambda", true, [function = std::move(function)](const Binding& binding) {
              Inputs::Check(binding);
              BoundFunction bound{.shape = kShape, .cost = 2, .skips_nulls_in = Inputs::NotNullable()};
              if constexpr (kShape == Shape::kMany) bound.types = Types::Last::Types();
              if constexpr (kShape == Shape::kOneToOne) bound.types = Results<typename Types::Result>::Types();
              binding.ExpectOut(bound.types.size());
              bound.make = [instance = binding.Instantiate(function)](Lane& lane) -> std::unique_ptr<Kernel> {
                std::unique_ptr<Kernel> kernel = std::make_unique<LambdaKernel>(*instance);
                return kShape == Shape::kMany ? Relayed(std::move(kernel), lane) : std::move(kernel);
              };
              return bound;
            }};
  }

  Progress Process(const Chunk& in, Output& out) override {
    return Inputs::Visit(in, [&](auto apply) { return this->ProcessRows(in, out, apply); });
  }

 private:
  Progress ProcessRows(const Chunk in, Output& out, auto apply)
    requires(kShape == Shape::kOneToOne)
  {
    const auto write = Results<typename Types::Result>::Writer(out, in.rows);
    for (size_t row = 0; row < in.rows; ++row) {
      out.CheckStop();
      const bool called = apply(
          row, [&](auto... values) { write(row, function_(std::move(values)...), {out.arena(), FirstText(in, row)}); });
      for (size_t field = 0; !called && field < out.width(); ++field) out[field].SetNull(row);
    }
    return Progress::kDone;
  }

  Progress ProcessRows(const Chunk in, Output& out, auto apply)
    requires(kShape == Shape::kFilter)
  {
    Select(in.rows, out, [&](size_t row) {
      out.CheckStop();
      bool kept = false;
      apply(row, [&](auto... values) { kept = static_cast<bool>(function_(std::move(values)...)); });
      return kept;
    });
    return Progress::kDone;
  }

  Progress ProcessRows(const Chunk in, Output& out, auto apply)
    requires(kShape == Shape::kMany)
  {
    for (size_t row = std::exchange(next_row_, 0); row < in.rows; ++row) {
      out.CheckStop();
      if (out.room() == 0) {
        next_row_ = row;
        return Progress::kMore;
      }
      typename Types::Last emitter(out, row, FirstText(in, row));
      apply(row, [&](auto... values) { function_(std::move(values)..., emitter); });
    }
    return Progress::kDone;
  }

  const F& function_;
  size_t next_row_ = 0;
};

}  // namespace internal

// Makes new fields from a row: it returns one value or a std::tuple of them, or takes an Emitter last.
struct Function : Recipe<BoundFunction> {
  explicit Function(Recipe recipe) : Recipe(std::move(recipe)) {}
  template <internal::Callable F>
  Function(F function) : Recipe(internal::LambdaKernel<F, internal::kShapeOf<F>>::MakeRecipe(std::move(function))) {}
};

// Returns whether to keep a row.
struct Predicate : Recipe<BoundFunction> {
  explicit Predicate(Recipe recipe) : Recipe(std::move(recipe)) {}
  template <internal::Callable F>
  Predicate(F function) : Recipe(internal::LambdaKernel<F, Shape::kFilter>::MakeRecipe(std::move(function))) {}
};

// Returns whether the first row comes before the second.
using Comparator = std::function<bool(Tuple, Tuple)>;

// The answer that an asynchronous function owes for one row. Keep it from any thread, at any time; dropping it unkept
// fails the call.
class Promise {
 public:
  struct Inbox;

  Promise(std::shared_ptr<Inbox> inbox, size_t row) : inbox_(std::move(inbox)), row_(row) {}
  Promise(Promise&&) = default;
  Promise& operator=(Promise&&) = delete;
  ~Promise();

  // A value for each `out` field, or the error that fails the call. Only the first has any effect.
  void Keep(absl::StatusOr<Row> values);

 private:
  std::shared_ptr<Inbox> inbox_;
  size_t row_;
};

// A function that starts something for each row, such as a remote call. Up to `in_flight` rows of each thread are
// under way at once, no thread waits for them, and rows keep their order.
Function Async(std::function<void(Tuple, Promise)> start, size_t in_flight = 64);

// Promises that a Function, Predicate or Aggregator neither blocks nor runs long on one row. Small calls then run it on
// the thread that received them, as they do built-ins.
template <typename T>
  requires requires(T applied) { applied.blocks; }
T NonBlocking(T applied) {
  applied.blocks = false;
  return applied;
}

// The same for a lambda, which becomes a Function or a Predicate as its step demands.
template <internal::Callable F>
struct NonBlockingLambda {
  template <typename T>
    requires std::same_as<T, Function> || std::same_as<T, Predicate>
  operator T() const {
    return NonBlocking(T(function));
  }

  F function;
};

template <internal::Callable F>
NonBlockingLambda<F> NonBlocking(F function) {
  return {std::move(function)};
}

}  // namespace trident
