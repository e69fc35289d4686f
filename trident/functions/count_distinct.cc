#include <numeric>

#include "absl/container/flat_hash_set.h"
#include "trident/builtins.h"
#include "trident/data/keys.h"
#include "trident/execution/run.h"

namespace trident {
namespace {

// Has a set of keys for each group. Short values lie in the set itself, so it grows and merges without a look
// elsewhere.
class DistinctAccumulator final : public Accumulator {
 public:
  explicit DistinctAccumulator(Run& run)
      : budget_(run.budget()),
        keys_(budget_, run.options().collide_hashes),
        padded_(budget_),
        sets_(BudgetAllocator<Set>(budget_)) {}

  void Resize(size_t groups) override { sets_.resize(groups, Set(BudgetAllocator<Key>(budget_))); }

  void Add(const Chunk& in, const uint32_t* groups, Arena& arena) override {
    Take(in, arena, [&](size_t row) -> Set& { return sets_[groups == nullptr ? 0 : groups[row]]; });
  }

  void Combine(std::span<const uint32_t> into, Accumulator& later, std::span<const uint32_t> from,
               Arena& arena) override {
    const auto& others = static_cast<DistinctAccumulator&>(later).sets_;
    for (size_t i = 0; i < into.size(); ++i) {
      for (const Key key : others[from[i]]) Insert(sets_[into[i]], key, arena);
    }
  }

  void Finish(std::span<const uint32_t> groups, Output& out) override {
    for (const uint32_t group : groups) out[0].Add(sets_[group].size());
  }

  void Save(std::span<const uint32_t> groups, Output& out) override {
    Buffer<Key> keys(budget_);
    Buffer<uint32_t> ids(budget_);
    Columns values(std::array{Type::kAny}, budget_);
    for (const uint32_t group : groups) {
      keys.resize(sets_[group].size());
      ids.resize(keys.size());
      std::ranges::copy(sets_[group], keys.begin());
      std::iota(ids.begin(), ids.end(), 0);
      values.Clear();
      DecodeKeys(keys.data(), ids, 1, values);
      out[0].Add(out.arena().Copy(ValueView::List({values[0].view().views(), ids.size()})));
    }
  }

  void Load(uint32_t group, ValueView saved, Arena& arena) override {
    padded_.Clear();
    const std::span<const ValueView> items = padded_.Copy(saved).items();
    const Column values{Type::kAny, items.data()};
    Take({{&values, 1}, items.size()}, arena, [&](size_t /*row*/) -> Set& { return sets_[group]; });
  }

 private:
  struct Hash {
    size_t operator()(const Key& key) const {
      return key.is_long() ? HashValue(TextOf(key)) : absl::HashOf(key.low, key.high);
    }
  };
  using Set = absl::flat_hash_set<Key, Hash, std::equal_to<>, BudgetAllocator<Key>>;

  static std::string_view TextOf(const Key& key) { return {key.long_data(), key.long_size()}; }

  static void Insert(Set& set, Key key, Arena& arena) {
    if (key.is_long()) {
      if (set.contains(key)) return;
      key.low = std::bit_cast<uint64_t>(arena.CopyText(TextOf(key)).data());
    }
    if (set.empty()) set.reserve(3);
    set.insert(key);
  }

  void Take(const Chunk& in, Arena& arena, auto set_of) {
    keys_.Encode(in);
    const auto key_of = [&](size_t row) {
      Key key{keys_.low()[row], keys_.high()[row]};
      if (key.is_long()) key.low = std::bit_cast<uint64_t>(keys_.texts()[row]);
      return key;
    };
    for (size_t row = 0; row < in.rows; ++row) {
      if (row + 32 < in.rows) {
        __builtin_prefetch(&set_of(row + 32));
        if (const Key ahead = key_of(row + 16); !ahead.is_long()) set_of(row + 16).prefetch(ahead);
      }
      if (const Key key = key_of(row); key.type() != Type::kNull) Insert(set_of(row), key, arena);
    }
  }

  Budget& budget_;
  Keys keys_;
  Arena padded_;
  std::vector<Set, BudgetAllocator<Set>> sets_;
};

}  // namespace

Aggregator CountDistinct() {
  return Aggregator({"count_distinct", false, [](const Binding& binding) {
                       binding.ExpectIn(1);
                       binding.ExpectOut(1);
                       return BoundAggregator{
                           .types = {Type::kInt},
                           .saving = Saving::kApart,
                           .make = [](Run& run) { return std::make_unique<DistinctAccumulator>(run); },
                           .counts_distinct = true};
                     }});
}

}  // namespace trident
