#include <atomic>
#include <mutex>

#include "trident/builtins.h"

namespace trident {
namespace {

// Lists that all grow a value at a time would each be copied often, and leave as much memory behind as they take. So
// rows are only noted as they come, and are dealt out to the lists when those are next wanted.
class CollectAccumulator final : public Accumulator {
 public:
  CollectAccumulator(Budget& budget, Type type)
      : budget_(budget), lists_(budget), rooms_(budget), groups_(budget), values_(type, budget) {}
  ~CollectAccumulator() override { DropNotes(); }

  void Resize(size_t groups) override {
    lists_.resize(groups, {});
    if (groups != 0) return;
    DropNotes();
    rooms_.Clear();
  }

  void Add(const Chunk& in, const uint32_t* groups, Arena& arena) override {
    // The lists' memory is charged now, as a step that may spill goes by what its rows take when they come.
    budget_.Charge(in.rows * sizeof(ValueView));
    promised_ += in.rows * sizeof(ValueView);
    const size_t first = groups_.size();
    groups != nullptr ? groups_.append({groups, in.rows}) : groups_.resize(first + in.rows, 0);
    values_.Append(in[0], in.rows);
    values_.Keep(first, arena);
    noted_.store(true, std::memory_order_relaxed);
  }

  void Combine(std::span<const uint32_t> into, Accumulator& later, std::span<const uint32_t> from,
               Arena& arena) override {
    auto& other = static_cast<CollectAccumulator&>(later);
    other.Deal();
    for (size_t i = 0; i < into.size(); ++i) Load(into[i], other.lists_[from[i]].value(), arena);
  }

  void Finish(std::span<const uint32_t> groups, Output& out) override {
    Deal();
    for (const uint32_t group : groups) out[0].Add(lists_[group].value());
  }

  void Save(std::span<const uint32_t> groups, Output& out) override { Finish(groups, out); }

  void Load(uint32_t group, ValueView saved, Arena& arena) override {
    if (saved.type() != Type::kList) internal::ThrowWrongType(Type::kList, saved);
    Deal();
    List& list = lists_[group];
    list.MakeRoom(saved.items().size(), arena);
    for (const ValueView item : saved.items()) list.items[list.size++] = arena.Copy(item);
  }

 private:
  struct List {
    ValueView value() const { return ValueView::List({items, size}); }

    void MakeRoom(size_t more, Arena& arena) {
      if (size + more <= room) return;
      room = std::max(size + more, 2 * size);
      items = std::copy_n(items, size, arena.AllocateItems(room).data()) - size;
    }

    ValueView* items;
    size_t size;
    size_t room;
    size_t coming;  // Used while dealing.
  };

  // Safe from any threads.
  void Deal() {
    if (!noted_.load(std::memory_order_acquire)) return;
    const std::lock_guard lock(mutex_);
    if (!noted_) return;
    budget_.Refund(std::exchange(promised_, 0));
    values_.view().Visit([this, rows = groups_.size(), groups = groups_.data(), lists = lists_.data()](auto values) {
      for (size_t row = 0; row < rows; ++row) lists[groups[row]].coming += values[row].is_null() ? 0 : 1;
      const auto make_room = [this](List& list) { list.MakeRoom(std::exchange(list.coming, 0), rooms_); };
      if (rows < lists_.size()) {
        for (const uint32_t group : groups_) make_room(lists[group]);
      } else {
        std::ranges::for_each(lists_, make_room);
      }
      for (size_t row = 0; row < rows; ++row) {
        __builtin_prefetch(&lists[groups[std::min(row + 48, rows - 1)]]);
        const List& ahead = lists[groups[std::min(row + 24, rows - 1)]];
        __builtin_prefetch(ahead.items + ahead.size);
        if (List& list = lists[groups[row]]; !values[row].is_null()) list.items[list.size++] = values[row];
      }
    });
    DropNotes();
  }

  void DropNotes() {
    budget_.Refund(std::exchange(promised_, 0));
    groups_ = Buffer<uint32_t>(budget_);
    values_ = ColumnBuilder(values_.type(), budget_);
    noted_.store(false, std::memory_order_release);
  }

  Budget& budget_;
  Buffer<List> lists_;
  Arena rooms_;

  std::mutex mutex_;  // Held while dealing.
  std::atomic<bool> noted_ = false;
  Buffer<uint32_t> groups_;
  ColumnBuilder values_;
  size_t promised_ = 0;
};

}  // namespace

Aggregator Collect() {
  return Aggregator({"collect", false, [](const Binding& binding) {
                       binding.ExpectIn(1);
                       binding.ExpectOut(1);
                       return BoundAggregator{.types = {Type::kList},
                                              .combining = Combining::kInOrder,
                                              .make = [type = binding.types[0]](Run& run) {
                                                return std::make_unique<CollectAccumulator>(BudgetOf(run), type);
                                              }};
                     }});
}

}  // namespace trident
