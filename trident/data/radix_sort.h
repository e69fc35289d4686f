#pragma once

#include <cstdint>
#include <span>

#include "trident/internal/memory.h"

namespace trident {

// The upper 96 bits are a digit: part of a row's key, in a form that sorts as the key does. The rest is its number.
struct SortEntry {
  uint64_t lo;
  uint64_t hi;
};

inline uint32_t RowOf(const SortEntry& entry) { return static_cast<uint32_t>(entry.lo); }

// Sorts by digits. Entries that tie keep their order.
void RadixSort(std::span<SortEntry> entries, Buffer<SortEntry>& scratch);

}  // namespace trident
