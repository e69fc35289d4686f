#pragma once

#include <algorithm>
#include <span>

#include "trident/value.h"

namespace trident {

// For a loop over texts or lists that has reached `row`: starts to load the content of a later value. The processor's
// own prefetching does not keep up, as it sees each address only once the view that holds it has arrived. GCC drops
// calls of a function that only prefetches, unless it has inlined them first.
[[gnu::always_inline]] inline void FetchAhead(std::span<const ValueView> values, size_t row) {
  constexpr size_t kRowsAhead = 64;
  // Past the end there is usually the next chunk of the same column.
  __builtin_prefetch(std::bit_cast<const void*>(std::bit_cast<uintptr_t>(&values[row]) + 4096));
  __builtin_prefetch(values[std::min(row + kRowsAhead, values.size() - 1)].text().data());
}

}  // namespace trident
