#include "trident/state/sorted_changes.h"

#include <endian.h>

#include <algorithm>
#include <array>

#include "trident/data/radix_sort.h"
#include "trident/state/disk_format.h"
#include "trident/state/items.h"

namespace trident {
namespace {

constexpr size_t kDigitBytes = 12;

void SetDigit(SortEntry& entry, std::string_view key, size_t depth) {
  std::array<uint64_t, 2> words{};
  key.copy(reinterpret_cast<char*>(words.data()), kDigitBytes, std::min(depth, key.size()));
  entry = {.lo = be64toh(words[1]) | RowOf(entry), .hi = be64toh(words[0])};
}

// Sorts the numbers of `changes` by some bytes of their keys, and then those that tie by the next. No key starts
// with another.
void SortByKeys(std::span<SortEntry> all, std::span<const Storage::Change> changes, Budget& budget) {
  Buffer<SortEntry> scratch(budget);
  std::vector<std::pair<std::span<SortEntry>, size_t>> ties = {{all, disk::kIdBytes}};
  while (!ties.empty()) {
    const auto [entries, depth] = ties.back();
    ties.pop_back();
    for (SortEntry& entry : entries) SetDigit(entry, changes[RowOf(entry)].key, depth);
    RadixSort(entries, scratch);
    for (auto first = entries.begin(); first != entries.end();) {
      const auto end = std::find_if(first, entries.end(), [first](const SortEntry& entry) {
        return entry.hi != first->hi || entry.lo >> 32 != first->lo >> 32;
      });
      if (end - first > 1 && depth < changes[RowOf(*first)].key.size()) {
        ties.emplace_back(std::span(first, end), depth + kDigitBytes);
      }
      first = end;
    }
  }
}

}  // namespace

void SortedChanges::Add(uint32_t id, const Layer& layer) {
  if (layer.size() == 0) return;
  Buffer<Storage::Change> unsorted(budget_);
  Buffer<SortEntry> order(budget_);
  unsorted.reserve(layer.size());
  order.reserve(layer.size());
  ForEachChange(id, layer, [&](std::string_view key, std::string_view entry) {
    order.push_back({.lo = unsorted.size()});
    unsorted.push_back({bytes_.CopyText(key), entry.empty() ? std::nullopt : std::optional(bytes_.CopyText(entry))});
  });
  SortByKeys(order, unsorted, budget_);
  changes_.reserve(changes_.size() + layer.size());
  for (const SortEntry& entry : order) changes_.push_back(unsorted[RowOf(entry)]);
}

}  // namespace trident
