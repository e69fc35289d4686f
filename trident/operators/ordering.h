// How rows compare, and the sorting of their numbers.
#pragma once

#include <span>
#include <vector>

#include "trident/data/radix_sort.h"
#include "trident/function.h"

namespace trident {

class Run;

// Orders rows by their first columns, with nulls last.
struct Ordering {
  // Negative if row `i` of `a` comes before row `j` of `b` by the columns from `field` on, zero if they tie.
  int Compare(const Chunk& a, size_t i, const Chunk& b, size_t j, size_t field = 0) const;

  // One for each column.
  std::vector<bool> descending;
  // If set, it orders the first `compared` columns.
  Comparator less;
  size_t compared = 0;
};

// The first digits of rows `first` to `first + entries.size()`, with their numbers.
void FillEntries(const Ordering& ordering, const Chunk& rows, size_t first, std::span<SortEntry> entries);

// Sorts entries from FillEntries, which are in the order of their numbers. Rows that tie keep that order.
void SortEntries(const Ordering& ordering, const Chunk& rows, std::span<SortEntry> entries, Run& run);

}  // namespace trident
