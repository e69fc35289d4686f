// What functions, filters and aggregators are lowered to: objects that take a chunk of rows in each virtual call.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "trident/column.h"
#include "trident/internal/output.h"
#include "trident/services.h"

namespace trident {

class Lane;
class Run;

enum class Progress : uint8_t {
  kDone,     // The input is used up.
  kMore,     // Use the output, then call again with the same input.
  kWaiting,  // There is no output; call again with the same input once the lane is woken.
};

// A step that needs only the rows in hand. Each lane has its own, which a failure destroys and success leaves ready
// for another batch.
class Kernel {
 public:
  virtual ~Kernel() = default;

  // `out` is empty. Fails by throwing.
  virtual Progress Process(const Chunk& in, Output& out) = 0;
};

enum class Shape : uint8_t {
  kOneToOne,  // One row for each, all at once.
  kFilter,    // Only the origins of the rows to keep, all at once.
  kMany,      // Any number of rows for each, with their origins.
};

// The place in a plan that a function is being checked for.
struct Binding {
  // Each throws Error unless the step has that many fields, or input `field` can hold values of `type`.
  void ExpectIn(size_t count) const;
  void ExpectOut(size_t count) const;
  void ExpectType(size_t field, Type type) const;

  // Copies a user's function object for this place, and runs its Prepare and Cleanup hooks if it has them.
  template <typename F>
  std::shared_ptr<const F> Instantiate(const F& function) const {
    auto instance = std::make_shared<F>(function);
    if constexpr (requires { instance->Prepare(services); }) instance->Prepare(services);
    if constexpr (requires { instance->Cleanup(); }) services.OnCleanup([instance] { instance->Cleanup(); });
    return instance;
  }

  std::span<const std::string> in;
  std::span<const Type> types;
  std::span<const std::string> out;
  Services& services;
};

struct BoundFunction {
  std::vector<Type> types;
  Shape shape = Shape::kOneToOne;
  std::function<std::unique_ptr<Kernel>(Lane&)> make;
  // The cost of a row, where splitting off a word costs 1.
  size_t cost = 1;
  // The inputs in which a null makes it pass the row over.
  std::vector<size_t> skips_nulls_in;
  // For a function of one string that gives the same rows for the string's pieces: the first place from `from` on at
  // which it may be cut, or its end.
  std::function<size_t(std::string_view text, size_t from)> find_cut;
};

// The running values of one aggregator, by group number. What they keep of their input goes into `arena`.
class Accumulator {
 public:
  virtual ~Accumulator() = default;

  // Creates or drops groups at the end.
  virtual void Resize(size_t groups) = 0;
  // `groups` has each row's group, or is null if all are in group 0.
  virtual void Add(const Chunk& in, const uint32_t* groups, Arena& arena) = 0;
  // Folds groups of `later`, of the same class, in after what `into` has. Threads may do so for different groups.
  // `later` keeps its values.
  virtual void Combine(std::span<const uint32_t> into, Accumulator& later, std::span<const uint32_t> from,
                       Arena& arena) = 0;
  // Writes the results; origins count within `groups`. Threads may do so for different groups.
  virtual void Finish(std::span<const uint32_t> groups, Output& out) = 0;

  // Writes the one value from which Load can go on. The group can still be finished.
  virtual void Save(std::span<const uint32_t> groups, Output& out) = 0;
  // Folds a saved value in after what the group has. One that cannot combine takes its place.
  virtual void Load(uint32_t group, ValueView saved, Arena& arena) = 0;
};

enum class Combining : uint8_t { kAnyOrder, kInOrder, kNever };
enum class Saving : uint8_t { kNever, kAsResult, kApart };

struct BoundAggregator {
  std::vector<Type> types;
  Shape shape = Shape::kOneToOne;
  Combining combining = Combining::kAnyOrder;
  Saving saving = Saving::kAsResult;
  std::function<std::unique_ptr<Accumulator>(Run&)> make;
  // Whether it gives the number of distinct values that are not null, which a plan may then find by grouping.
  bool counts_distinct = false;
};

// Something that a step applies, before it has been checked against a stream.
template <typename Bound>
struct Recipe {
  std::string name;
  // Whether it may block or run long, and so must stay off the threads that serve other calls.
  bool blocks = false;
  // Throws Error if it does not fit.
  std::function<Bound(const Binding&)> bind;
};

Budget& BudgetOf(Run& run);

}  // namespace trident
