// The views in which operators hand rows to each other.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "trident/value.h"

namespace trident {

// Every string in a column is followed by this many readable bytes, so that loops may load whole vectors.
inline constexpr size_t kTextPadding = 64;

template <typename T>
struct NumberColumn {
  const T* values;
  const bool* nulls;

  ValueView operator[](size_t row) const {
    return nulls != nullptr && nulls[row] ? ValueView() : ValueView(values[row]);
  }
};

// One field of some rows. Ints and doubles are plain arrays with an optional null mask; every other type is an array
// of ValueView.
struct Column {
  Type type = Type::kAny;
  const void* data = nullptr;
  const bool* nulls = nullptr;

  bool is_numbers() const { return type == Type::kInt || type == Type::kDouble; }
  size_t width() const { return is_numbers() ? sizeof(int64_t) : sizeof(ValueView); }
  const int64_t* ints() const { return static_cast<const int64_t*>(data); }
  const double* doubles() const { return static_cast<const double*>(data); }
  const ValueView* views() const { return static_cast<const ValueView*>(data); }

  // Calls `loop` with something that gives a ValueView for a row number. A loop written once against it is compiled
  // for each layout, where its tests of the type fold away.
  template <typename Loop>
  decltype(auto) Visit(Loop loop) const {
    if (type == Type::kInt) return loop(NumberColumn<int64_t>{ints(), nulls});
    if (type == Type::kDouble) return loop(NumberColumn<double>{doubles(), nulls});
    return loop(views());
  }

  ValueView operator[](size_t row) const {
    return Visit([row](auto values) { return values[row]; });
  }

  Column From(size_t row) const {
    return {type, static_cast<const char*>(data) + row * width(), nulls == nullptr ? nullptr : nulls + row};
  }
};

struct Chunk {
  std::span<const Column> columns;
  size_t rows = 0;
  // Whether the strings stay valid until the batch ends, so that keeping them needs no copy.
  bool lasting = false;

  const Column& operator[](size_t field) const { return columns[field]; }
  Chunk Fields(size_t first, size_t count = std::dynamic_extent) const {
    return {columns.subspan(first, count), rows, lasting};
  }
};

// One row of a chunk, valid during the call that it is handed to.
class Tuple {
 public:
  Tuple(std::span<const Column> columns, size_t row) : columns_(columns), row_(row) {}

  size_t size() const { return columns_.size(); }
  ValueView operator[](size_t field) const { return columns_[field][row_]; }

 private:
  std::span<const Column> columns_;
  size_t row_;
};

}  // namespace trident
