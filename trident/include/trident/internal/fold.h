// Makes an Accumulator from a description of one group's running value.
#pragma once

#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

#include "trident/internal/kernel.h"

namespace trident::internal {

// A Fold has the type State, the constants kShape and kCombining, and these const members:
//
//   State Create(Budget&)
//   void Add(const Chunk& in, auto state_of_row, Arena&)
//   void Finish(State&, Output&, size_t origin)
//   void Combine(State&, State& later, Arena&)     unless it never combines
//   void Load(State&, ValueView saved, Arena&)     if it can be kept in a state
//   ValueView Save(const State&, Arena&)           if its result is not enough to go on from
template <typename Fold>
class FoldAccumulator final : public Accumulator {
  using State = typename Fold::State;
  // More running values than this are fetched ahead. They may be in the cache of the core that had the last turn.
  static constexpr size_t kCachedBytes = size_t{64} << 10;
  static constexpr bool kPlain = std::is_trivially_copyable_v<State>;
  static constexpr bool kLoads = requires { &Fold::Load; };
  static constexpr bool kSavesApart = requires { &Fold::Save; };

 public:
  FoldAccumulator(const Fold& fold, Budget& budget) : fold_(fold), budget_(budget), slots_(Allocator(budget)) {}

  static BoundAggregator Bind(Fold fold, std::vector<Type> types) {
    constexpr Saving kSaving = kSavesApart ? Saving::kApart : Saving::kAsResult;
    return {std::move(types), Fold::kShape, Fold::kCombining, kLoads ? kSaving : Saving::kNever,
            [fold = std::move(fold)](Run& run) -> std::unique_ptr<Accumulator> {
              return std::make_unique<FoldAccumulator>(fold, BudgetOf(run));
            }};
  }

  void Resize(size_t groups) override {
    if (groups == 0) slots_.clear();
    while (slots_.size() < groups) slots_.push_back({fold_.Create(budget_)});
  }

  void Add(const Chunk& in, const uint32_t* groups, Arena& arena) override {
    if (groups != nullptr && slots_.size() * sizeof(Slot) > kCachedBytes) {
      const auto state_of = [slots = slots_.data(), groups, last = in.rows - 1](size_t row) -> State& {
        __builtin_prefetch(&slots[groups[std::min(row + 32, last)]], 1);
        return slots[groups[row]].state;
      };
      fold_.Add(in, state_of, arena);
    } else if (groups != nullptr) {
      fold_.Add(in, [slots = slots_.data(), groups](size_t row) -> State& { return slots[groups[row]].state; }, arena);
    } else if constexpr (kPlain) {
      // A local copy can stay in registers.
      State state = slots_[0].state;
      fold_.Add(in, [&state](size_t /*row*/) -> State& { return state; }, arena);
      slots_[0].state = state;
    } else {
      fold_.Add(in, [&state = slots_[0].state](size_t /*row*/) -> State& { return state; }, arena);
    }
  }

  void Combine(std::span<const uint32_t> into, Accumulator& later, std::span<const uint32_t> from,
               Arena& arena) override {
    if constexpr (Fold::kCombining != Combining::kNever) {
      auto& others = static_cast<FoldAccumulator&>(later).slots_;
      for (size_t i = 0; i < into.size(); ++i) fold_.Combine(slots_[into[i]].state, others[from[i]].state, arena);
    }
  }

  void Finish(std::span<const uint32_t> groups, Output& out) override {
    for (size_t i = 0; i < groups.size(); ++i) fold_.Finish(slots_[groups[i]].state, out, i);
  }

  void Save(std::span<const uint32_t> groups, Output& out) override {
    if constexpr (kSavesApart) {
      for (const uint32_t group : groups) out[0].Add(fold_.Save(slots_[group].state, out.arena()));
    } else {
      Finish(groups, out);
    }
  }

  void Load(uint32_t group, ValueView saved, Arena& arena) override {
    if constexpr (kLoads) fold_.Load(slots_[group].state, saved, arena);
  }

 private:
  struct Slot {
    State state;
  };
  using Allocator = std::conditional_t<kPlain, Budget&, BudgetAllocator<Slot>>;

  const Fold& fold_;
  Budget& budget_;
  std::conditional_t<kPlain, Buffer<Slot>, std::vector<Slot, BudgetAllocator<Slot>>> slots_;
};

}  // namespace trident::internal
