#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <vector>

#include "trident/data/codec.h"
#include "trident/data/pages.h"
#include "trident/data/radix_sort.h"
#include "trident/error.h"

namespace trident {
namespace {

TEST(Codec, WritesNothingThatItCouldNotRead) {
  Value nested = 1;
  for (int depth = 0; depth <= 1000; ++depth) nested = Value::List({nested});
  EXPECT_EQ(Decode(Encode(nested)), nested);
  EXPECT_THROW(Encode(Value::Map({{"deeper", nested}})), Error);
}

TEST(RadixSort, IsAStableSortWhicheverBitsDiffer) {
  std::mt19937_64 random(1);
  Budget budget;
  Buffer<SortEntry> scratch(budget);
  for (int round = 0; round < 300; ++round) {
    const auto some_bits = [&] { return random() % 3 == 0 ? 0 : random() >> random() % 64 << random() % 64; };
    const SortEntry differing{some_bits(), some_bits()};
    std::vector<SortEntry> entries(random() % (round % 10 == 0 ? 5000 : 80));
    uint64_t row = 0;
    for (SortEntry& entry : entries) entry = {(random() & differing.lo) << 32 | row++, ~(random() & differing.hi)};
    std::vector<SortEntry> expected = entries;
    std::ranges::sort(expected, {}, [](SortEntry entry) { return std::pair(entry.hi, entry.lo); });
    RadixSort(entries, scratch);
    ASSERT_TRUE(std::ranges::equal(entries, expected, {}, RowOf, RowOf)) << round;
  }
}

TEST(Buffer, KeepsItsContentWhileLargeOnesGrowIntoEachOthersFreedPages) {
  std::mt19937 random(1);
  Budget budget;
  std::vector<Buffer<uint32_t>> buffers;
  while (buffers.size() < 3) buffers.emplace_back(budget);
  for (int round = 0; round < 60; ++round) {
    const uint32_t chosen = random() % buffers.size();
    if (random() % 4 == 0) buffers[chosen] = Buffer<uint32_t>(budget);
    Buffer<uint32_t>& buffer = buffers[chosen];
    const size_t had = buffer.size();
    buffer.Extend(random() % (kHugePage / 2));
    constexpr size_t kStride = 1000;
    for (size_t i = 0; i < buffer.size(); i += kStride) {
      if (i >= had) buffer[i] = i + chosen;
      ASSERT_EQ(buffer[i], i + chosen);
    }
  }
  buffers.clear();
  EXPECT_EQ(budget.used(), 0);
}

}  // namespace
}  // namespace trident
