#include "trident/internal/output.h"

#include <array>
#include <cstring>

#include "trident/data/column_loops.h"
#include "trident/error.h"

namespace trident {
namespace {

template <typename T>
void GatherValues(const T* from, std::span<const uint32_t> rows, T* to) {
  size_t i = 0;
  // As after a filter that keeps many.
  if (!rows.empty() && rows.back() - rows.front() < 4 * rows.size()) {
    for (; i + 4 <= rows.size(); i += 4) {
      FetchBeyond(from + rows[i]);
#pragma GCC unroll 4
      for (size_t k = i; k < i + 4; ++k) to[k] = from[rows[k]];
    }
  }
  for (; i < rows.size(); ++i) to[i] = from[rows[i]];
}

template <typename T>
void GatherOr(const T& absent, const T* from, std::span<const uint32_t> rows, T* to) {
  for (const uint32_t row : rows) {
    const auto missing = static_cast<size_t>(row == kNoRow);
    *to++ = std::array{from, &absent}[missing][row & (missing - 1)];
  }
}

}  // namespace

void ColumnBuilder::SetNull(size_t row) {
  std::fill_n(&words_[row << shift_], 1 << shift_, Word{});
  if (shift_ != 0) return;
  nulls_.resize(size(), false);
  nulls_[row] = true;
}

void ColumnBuilder::Resize(size_t rows, bool with_nulls) {
  if (with_nulls) nulls_.resize(rows, false);
  words_.resize(rows << shift_);
}

void ColumnBuilder::Place(size_t first, const Column& column, size_t rows) {
  if (rows == 0) return;
  std::memcpy(&words_[first << shift_], column.data, rows * column.width());
  if (column.nulls != nullptr) std::memcpy(&nulls_[first], column.nulls, rows);
}

void ColumnBuilder::Append(const Column& column, size_t rows) {
  const size_t first = size();
  Resize(first + rows, column.nulls != nullptr);
  Place(first, column, rows);
}

void ColumnBuilder::Gather(const Column& column, std::span<const uint32_t> rows) {
  if (column.nulls != nullptr) {
    nulls_.resize(size(), false);
    GatherValues(column.nulls, rows, nulls_.Extend(rows.size()));
  }
  if (shift_ == 0) {
    GatherValues(static_cast<const Word*>(column.data), rows, Extend<Word>(rows.size()));
  } else {
    GatherValues(column.views(), rows, Extend<ValueView>(rows.size()));
  }
}

// Hits and misses come at random, so nothing here branches on them.
void ColumnBuilder::GatherOrNull(const Column& column, std::span<const uint32_t> rows) {
  if (shift_ != 0) {
    GatherOr(ValueView(), column.views(), rows, Extend<ValueView>(rows.size()));
    return;
  }
  if (column.nulls != nullptr || std::ranges::find(rows, kNoRow) != rows.end()) {
    nulls_.resize(size(), false);
    bool* const nulls = nulls_.Extend(rows.size());
    if (column.nulls != nullptr) {
      GatherOr(true, column.nulls, rows, nulls);
    } else {
      std::ranges::transform(rows, nulls, [](uint32_t row) { return row == kNoRow; });
    }
  }
  GatherOr(Word{}, static_cast<const Word*>(column.data), rows, Extend<Word>(rows.size()));
}

void ColumnBuilder::Keep(size_t first, Arena& arena) {
  if (shift_ == 0) return;
  const std::span values(reinterpret_cast<ValueView*>(words_.data()), size());
  for (ValueView& value : values.subspan(first)) {
    if (value.type() == Type::kString) {
      char* const copy = arena.Allocate(value.text().size());
      CopyPadded(value.text(), copy);
      value = std::string_view(copy, value.text().size());
    } else {
      value = arena.Copy(value);
    }
  }
}

Columns::Columns(std::span<const Type> types, Budget& budget) : views_(types.size()), arena_(budget) {
  builders_.reserve(types.size());
  for (const Type type : types) builders_.emplace_back(type, budget);
}

void Output::ThrowStopped() { throw Error(absl::StatusCode::kCancelled, "the call was stopped"); }

}  // namespace trident
