// For loops over the texts of a column, which are padded.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "trident/column.h"

namespace trident {

inline uint64_t LoadWord(const char* bytes) {
  uint64_t word;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

// Call it at each row that has text. The processor does not run far enough ahead by itself to keep memory busy.
[[gnu::always_inline]] inline void FetchTextsAhead(const ValueView* values, size_t row, size_t rows) {
  __builtin_prefetch(std::bit_cast<const void*>(std::bit_cast<uintptr_t>(values + row) + 192 * sizeof(ValueView)));
  __builtin_prefetch(values[std::min(row + 64, rows - 1)].text().data());
}
template <typename T>
void FetchTextsAhead(NumberColumn<T> /*values*/, size_t /*row*/, size_t /*rows*/) {}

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
