// For loops over the values of a column, whose texts are padded.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

#include "trident/column.h"

namespace trident {

inline uint64_t LoadWord(const char* bytes) {
  uint64_t word;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

// Starts to load a later part of a column. Past the end of a chunk there is usually the next one.
[[gnu::always_inline]] inline void FetchBeyond(const void* value) {
  __builtin_prefetch(std::bit_cast<const void*>(std::bit_cast<uintptr_t>(value) + 4096));
}

// For a loop over texts or lists that has reached `row`: starts to load the content of a later value. The processor's
// own prefetching does not keep up, as it sees each address only once the view that holds it has arrived. GCC drops
// calls of a function that only prefetches, unless it has inlined them first.
[[gnu::always_inline]] inline void FetchAhead(std::span<const ValueView> values, size_t row) {
  constexpr size_t kRowsAhead = 64;
  FetchBeyond(&values[row]);
  __builtin_prefetch(values[std::min(row + kRowsAhead, values.size() - 1)].text().data());
}

// The same within Column::Visit, whose numbers need none.
[[gnu::always_inline]] inline void FetchAhead(const ValueView* values, size_t rows, size_t row) {
  if (values[row].has_text()) FetchAhead({values, rows}, row);
}
template <typename T>
void FetchAhead(NumberColumn<T> /*values*/, size_t /*rows*/, size_t /*row*/) {}

// As Compare, with no call for two strings. Both are padded.
[[gnu::always_inline]] inline int ComparePadded(ValueView a, ValueView b) {
  if (a.type() != Type::kString || b.type() != Type::kString) return Compare(a, b);
  const std::string_view x = a.text();
  const std::string_view y = b.text();
  const size_t common = std::min(x.size(), y.size());
  for (size_t at = 0; at < common; at += sizeof(uint64_t)) {
    const uint64_t differs = LoadWord(x.data() + at) ^ LoadWord(y.data() + at);
    if (differs == 0) continue;
    at += std::countr_zero(differs) / 8;
    if (at >= common) break;
    return static_cast<uint8_t>(x[at]) < static_cast<uint8_t>(y[at]) ? -1 : 1;
  }
  return static_cast<int>(x.size() > y.size()) - static_cast<int>(x.size() < y.size());
}

}  // namespace trident
