// A plain model of the operators: vectors, ordered maps and sets. And random values to feed both sides with.
#pragma once

#include <functional>
#include <random>
#include <span>
#include <string>
#include <vector>

#include "trident/topology.h"

namespace trident::testing {

// Run with --gtest_random_seed=N to try other cases.
class Dice {
 public:
  explicit Dice(uint64_t seed);

  // From 0 to `end` - 1.
  int64_t Below(size_t end) { return static_cast<int64_t>(random_() % end); }
  bool OneIn(size_t odds) { return Below(odds) == 0; }
  template <typename T>
  T Pick(const std::vector<T>& choices) {
    return choices[Below(choices.size())];
  }

 private:
  std::mt19937_64 random_;
};

// A column's type, and its value for each number. Different numbers mostly give different values.
struct Domain {
  Type type;
  std::function<Value(int64_t)> value;
};
// Dense, sparse and extreme ints, doubles, short and long texts, and a mixture of all types.
const std::vector<Domain>& KeyDomains();

namespace model {

using Rows = std::vector<Row>;
using Places = std::vector<size_t>;

// Equal exactly if the values are equal as keys.
std::string Text(const Row& row);
Row Only(const Row& row, const Places& places);

Rows Sorted(const Rows& rows, const Places& by, Order order);
std::vector<Rows> Grouped(const Rows& rows, const Places& keys);
// The keys are the first `keys` fields of both sides.
Rows Joined(const Rows& left, const Rows& right, size_t width, size_t keys, JoinType type);
// The built-in aggregate of that name.
Value Aggregated(const std::string& name, const Rows& rows, size_t field);

}  // namespace model
}  // namespace trident::testing
