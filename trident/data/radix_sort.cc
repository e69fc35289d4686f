#include "trident/data/radix_sort.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

namespace trident {
namespace {

constexpr size_t kShortRun = 24;
constexpr int kWidestPass = 11;

__extension__ using Wide = unsigned __int128;

Wide DigitOf(const SortEntry& entry) { return Wide{entry.hi} << 32 | entry.lo >> 32; }

// Counting the entries before each one takes no branch that depends on them.
void SortShortRun(std::span<const SortEntry> entries, SortEntry* sorted) {
  std::array<Wide, kShortRun> ranks;
  for (size_t i = 0; i < entries.size(); ++i) ranks[i] = DigitOf(entries[i]) << 32 | i;
  for (size_t i = 0; i < entries.size(); ++i) {
    size_t before = 0;
    for (size_t other = 0; other < entries.size(); ++other) before += static_cast<size_t>(ranks[other] < ranks[i]);
    sorted[before] = entries[i];
  }
}

int BitWidth(Wide bits) {
  const auto upper = static_cast<uint64_t>(bits >> 64);
  return static_cast<int>(upper != 0 ? 64 + std::bit_width(upper) : std::bit_width(static_cast<uint64_t>(bits)));
}

// Deals the entries into `other` by the highest bits in which they differ, and goes on with each heap the other way
// round. `sorted` is one of the two.
void Sort(std::span<SortEntry> entries, SortEntry* other, SortEntry* sorted) {
  const auto finish_from = [&](const SortEntry* result) {
    if (result != sorted) std::copy_n(result, entries.size(), sorted);
  };
  Wide differing = 0;
  for (const SortEntry& entry : entries) differing |= DigitOf(entry) ^ DigitOf(entries[0]);
  if (differing == 0) return finish_from(entries.data());
  const int top = BitWidth(differing);
  const int bottom = BitWidth(differing & -differing) - 1;
  const int shift = std::max(bottom, top - std::min(kWidestPass, BitWidth(entries.size())));
  if (entries.size() <= (shift == bottom ? kShortRun / 4 : kShortRun)) {
    SortShortRun(entries, other);
    return finish_from(other);
  }

  const size_t heaps = size_t{1} << (top - shift);
  const auto heap_of = [=](const SortEntry& entry) {
    return static_cast<size_t>(DigitOf(entry) >> shift) & (heaps - 1);
  };
  std::array<uint32_t, 1 << kWidestPass> places;
  std::fill_n(places.begin(), heaps, 0);
  for (const SortEntry& entry : entries) ++places[heap_of(entry)];
  std::exclusive_scan(places.begin(), places.begin() + heaps, places.begin(), 0U);
  for (const SortEntry& entry : entries) other[places[heap_of(entry)]++] = entry;
  if (shift == bottom) return finish_from(other);

  for (size_t heap = 0, first = 0; heap < heaps; first = places[heap++]) {
    if (places[heap] != first) Sort({other + first, other + places[heap]}, &entries[first], sorted + first);
  }
}

}  // namespace

void RadixSort(std::span<SortEntry> entries, Buffer<SortEntry>& scratch) {
  scratch.resize(entries.size());
  Sort(entries, scratch.data(), entries.data());
}

}  // namespace trident
