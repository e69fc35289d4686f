#include <algorithm>
#include <cmath>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "trident/builtins.h"
#include "trident/functions/value_fold.h"

namespace trident {
namespace {

// Counts numbers by their sign, exponent and first 6 bits of fraction, so those of one bucket differ by at most 1/64
// and the middle of its least and greatest is within 0.8% of each. A bucket of one distinct number gives it exactly.
struct PercentileFold : ValueFold<PercentileFold> {
  struct Bucket {
    double least = 0;
    double greatest = 0;
    int64_t count = 0;
  };
  using Buckets = std::pair<const uint32_t, Bucket>;
  using State = absl::flat_hash_map<uint32_t, Bucket, absl::Hash<uint32_t>, std::equal_to<>, BudgetAllocator<Buckets>>;

  static State Create(Budget& budget) { return State(BudgetAllocator<Buckets>(budget)); }

  static void Merge(State& state, const Bucket& more) {
    Bucket& bucket =
        state.try_emplace(std::bit_cast<uint64_t>(more.least) >> 46, Bucket{more.least, more.greatest}).first->second;
    bucket = {std::min(bucket.least, more.least), std::max(bucket.greatest, more.greatest), bucket.count + more.count};
  }

  static void Take(State& state, ValueView value, Arena& /*arena*/) {
    if (const double number = internal::Convert<double>::From(value); !std::isnan(number))
      Merge(state, {number, number, 1});
  }

  static void Combine(State& state, State& later, Arena& /*arena*/) {
    for (const auto& [key, bucket] : later) Merge(state, bucket);
  }

  // The nearest rank: the least number that `fraction` of all do not exceed.
  void Finish(State& state, Output& out, size_t /*origin*/) const {
    std::vector<Bucket> buckets;
    int64_t count = 0;
    for (const auto& [key, bucket] : state) count += buckets.emplace_back(bucket).count;
    std::ranges::sort(buckets, {}, &Bucket::least);
    // 0.07 * 100 is a little over 7.
    auto rank = static_cast<int64_t>(std::ceil(fraction * static_cast<double>(count) * (1 - 1e-12)));
    const auto found =
        std::ranges::find_if(buckets, [&rank](const Bucket& bucket) { return (rank -= bucket.count) <= 0; });
    out[0].Add(found == buckets.end() ? ValueView() : found->least / 2 + found->greatest / 2);
  }

  static ValueView Save(const State& state, Arena& arena) {
    const std::span<ValueView> items = arena.AllocateItems(3 * state.size());
    auto next = items.begin();
    for (const auto& [key, bucket] : state) {
      next = std::ranges::copy(std::array<ValueView, 3>{bucket.least, bucket.greatest, bucket.count}, next).out;
    }
    return ValueView::List(items);
  }

  static void Load(State& state, ValueView saved, Arena& /*arena*/) {
    for (auto items = saved.items(); !items.empty(); items = items.subspan(3)) {
      Merge(state, {items[0].as_double(), items[1].as_double(), items[2].as_int()});
    }
  }

  double fraction = 0;
};

}  // namespace

Aggregator Percentile(double p) {
  return OfOneField("percentile", Type::kDouble, PercentileFold{.fraction = p > 1 ? p / 100 : p}, [p](Type /*field*/) {
    if (p == 1)
      throw Error("`p` of 1 could be a fraction or a percentage; write 0.01 for the first percentile, or 100");
    if (std::isnan(p) || p < 0 || p > 100) throw Error("`p` is a fraction such as 0.95, or a percentage such as 95");
    return Type::kDouble;
  });
}

}  // namespace trident
