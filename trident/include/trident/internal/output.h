// Where a step puts the rows that it makes.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <limits>
#include <span>
#include <vector>

#include "trident/column.h"
#include "trident/internal/memory.h"

namespace trident {

// Stands for no row in a list of row numbers.
inline constexpr uint32_t kNoRow = std::numeric_limits<uint32_t>::max();

// What a column of a type is an array of.
template <Type kType>
using StoredAs =
    std::conditional_t<kType == Type::kInt, int64_t, std::conditional_t<kType == Type::kDouble, double, ValueView>>;

// A column that grows. It holds the views that it is given, not their content.
class ColumnBuilder {
 public:
  ColumnBuilder(Type type, Budget& budget)
      : type_(type), shift_(Column{type}.is_numbers() ? 0 : 1), words_(budget), nulls_(budget) {}

  Type type() const { return type_; }
  size_t size() const { return words_.size() >> shift_; }

  // Adds `rows` values to be filled in. T is int64_t, double or ValueView, as the type demands.
  template <typename T>
  T* Extend(size_t rows) {
    constexpr size_t kWords = std::same_as<T, ValueView> ? 2 : 1;
    static_assert(sizeof(T) == kWords * sizeof(Word));
    return reinterpret_cast<T*>(words_.Extend(rows * kWords));
  }

  // `value` is null or has the column's type.
  void Add(ValueView value) {
    if (shift_ != 0) {
      *Extend<ValueView>(1) = value;
    } else if (value.is_null()) {
      words_.Extend(1);
      SetNull(size() - 1);
    } else if (type_ == Type::kInt) {
      *Extend<int64_t>(1) = value.as_int();
    } else {
      *Extend<double>(1) = value.as_double();
    }
  }

  void SetNull(size_t row);

  // `column` has this one's layout in all of these.
  void Append(const Column& column, size_t rows);
  void Gather(const Column& column, std::span<const uint32_t> rows);
  // Gives null for kNoRow.
  void GatherOrNull(const Column& column, std::span<const uint32_t> rows);

  // Makes room for Place, which several threads may then call for different rows.
  void Resize(size_t rows, bool with_nulls);
  void Place(size_t first, const Column& column, size_t rows);

  // Copies the content of the values from row `first` on into `arena`.
  void Keep(size_t first, Arena& arena);

  void Clear() {
    words_.clear();
    nulls_.clear();
  }

  // Valid until the next change.
  Column view() {
    if (nulls_.empty()) return {type_, words_.data()};
    nulls_.resize(size(), false);
    return {type_, words_.data(), nulls_.data()};
  }

 private:
  struct alignas(8) Word {
    char bytes[8];
  };

  Type type_;
  uint8_t shift_;
  Buffer<Word> words_;
  Buffer<bool> nulls_;  // May be shorter than the column, whose other rows are not null.
};

// Columns of one length, and the content of their values.
class Columns {
 public:
  Columns(std::span<const Type> types, Budget& budget);

  size_t width() const { return builders_.size(); }
  ColumnBuilder& operator[](size_t field) { return builders_[field]; }
  Arena& arena() { return arena_; }

  void Clear() {
    for (ColumnBuilder& builder : builders_) builder.Clear();
    arena_.Clear();
  }

  // Valid until the next change.
  std::span<const Column> view() {
    for (size_t field = 0; field < builders_.size(); ++field) views_[field] = builders_[field].view();
    return views_;
  }

 protected:
  void Swap(Columns& other) {
    builders_.swap(other.builders_);
    arena_.swap(other.arena_);
  }

 private:
  std::vector<ColumnBuilder> builders_;
  std::vector<Column> views_;
  Arena arena_;
};

// A string in it points into its arena, into the step's input, or into memory that lasts as long as the batch.
class Output : public Columns {
 public:
  Output(std::span<const Type> types, Budget& budget, const std::atomic<bool>& stopped)
      : Columns(types, budget), origins_(budget), stopped_(stopped) {}

  // For each row made, the input row that it came from. A step that makes one row for each leaves it empty.
  Buffer<uint32_t>& origins() { return origins_; }

  // For a step that cannot return in the middle of an input row, once it has added a value to each column.
  void EndRow(uint32_t origin) {
    origins_.push_back(origin);
    if (origins_.size() == full_at_) [[unlikely]] {
      when_full_();
    }
  }
  // Has EndRow call `empty` at that many rows.
  void WhenFull(size_t rows, std::function<void()> empty) {
    full_at_ = rows;
    when_full_ = std::move(empty);
  }
  // `other` has the same types.
  void SwapRows(Output& other) {
    Swap(other);
    origins_.swap(other.origins_);
  }

  // How many more rows to make before returning to let them be used. A step may overshoot.
  size_t room() const { return origins_.size() < room_ ? room_ - origins_.size() : 0; }

  // Throws if the call has been cancelled, for loops whose rows may each take long.
  void CheckStop() const {
    if (stopped_.load(std::memory_order_relaxed)) [[unlikely]] {
      ThrowStopped();
    }
  }
  [[noreturn]] static void ThrowStopped();

  void Clear(size_t room = std::numeric_limits<size_t>::max()) {
    room_ = room;
    Columns::Clear();
    origins_.clear();
  }

 private:
  Buffer<uint32_t> origins_;
  const std::atomic<bool>& stopped_;
  size_t room_ = std::numeric_limits<size_t>::max();
  size_t full_at_ = 0;
  std::function<void()> when_full_;
};

}  // namespace trident
