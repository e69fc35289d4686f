#include "trident/data/key_table.h"

#include <gtest/gtest.h>

#include <array>
#include <map>
#include <numeric>
#include <random>
#include <string>
#include <vector>

namespace trident {
namespace {

using Fields = std::vector<std::string>;

// Keys of every size around those at which the table changes its ways, each a byte away from many others.
std::vector<Fields> NearTwins(size_t count, size_t arity, std::mt19937& random) {
  std::vector<Fields> keys(count);
  for (Fields& key : keys) {
    while (key.size() < arity) {
      std::string& text = key.emplace_back(random() % 60, 'x');
      if (!text.empty()) text[random() % text.size()] = static_cast<char>(random() % 128);
    }
  }
  return keys;
}

void ExpectNumberedAsByAMap(size_t count, size_t arity, bool collide) {
  std::mt19937 random(count + arity);
  const std::vector<Fields> keys = NearTwins(count, arity, random);
  Budget budget;
  Arena padded(budget);
  Keys scratch(budget, collide);
  KeyTable table(budget);
  std::map<Fields, uint32_t> model;
  std::vector<uint32_t> ids(500);
  for (size_t first = 0; first < count; first += ids.size()) {
    std::vector<std::vector<ValueView>> values(arity);
    std::vector<uint32_t> expected;
    for (const Fields& key : std::span(keys).subspan(first, ids.size())) {
      for (size_t field = 0; field < arity; ++field) values[field].emplace_back(padded.CopyText(key[field]));
      expected.push_back(model.emplace(key, model.size()).first->second);
    }
    std::vector<Column> columns(arity);
    for (size_t field = 0; field < arity; ++field) columns[field] = {Type::kString, values[field].data()};
    table.Insert({columns, ids.size()}, scratch, ids.data());
    ASSERT_EQ(ids, expected);
  }

  // A key that is taken from a table is the same key.
  std::vector<uint32_t> all(table.size());
  std::iota(all.begin(), all.end(), 0);
  KeyTable copy(budget);
  ids.resize(all.size());
  copy.Insert(table, all, scratch, ids.data());
  EXPECT_EQ(ids, all);
  table.Insert(copy, all, scratch, ids.data());
  EXPECT_EQ(ids, all);
  table.Find(copy, all, scratch, ids.data());
  EXPECT_EQ(ids, all);
}

TEST(KeyTable, TellsApartKeysThatDifferInOneByte) {
  for (const size_t arity : {1, 2}) ExpectNumberedAsByAMap(2000, arity, true);
}

TEST(KeyTable, NumbersKeysInTheOrderOfArrivalOnceItHasOutgrownTheCache) { ExpectNumberedAsByAMap(150'000, 1, false); }

// Ints that drift up or down from a place, even across the end of their range, with a stranger now and then.
TEST(KeyTable, KeepsItsNumbersWhileIntsTurnDenseAndSparse) {
  for (uint64_t seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937_64 random(seed);
    Budget budget;
    Keys scratch(budget, false);
    KeyTable table(budget);
    KeyTable copy(budget);
    std::map<std::pair<Type, int64_t>, uint32_t> model;
    uint64_t place = std::array<uint64_t, 4>{0, 5000, INT64_MAX - 700, uint64_t{1} << 63}[seed % 4];
    const uint64_t drift = std::array{0, 40, -40, 900, -900}[seed % 5];
    for (int chunk = 0; chunk < 40; ++chunk, place += drift) {
      std::vector<ValueView> values(100);
      for (ValueView& value : values) value = static_cast<int64_t>(place + random() % 300);
      if (random() % 25 == 0) values[50] = std::array<ValueView, 4>{nullptr, true, 1.5, random() >> 1}[random() % 4];
      std::vector<uint32_t> known;
      for (const ValueView value : values) {
        const auto found = model.find({value.type(), value.as_int()});
        known.push_back(found == model.end() ? kNoRow : found->second);
      }
      std::vector<uint32_t> expected;
      expected.reserve(values.size());
      for (const ValueView value : values) {
        expected.push_back(model.try_emplace({value.type(), value.as_int()}, model.size()).first->second);
      }

      const Column column{Type::kAny, values.data()};
      const Chunk keys{{&column, 1}, values.size()};
      std::vector<uint32_t> ids(values.size());
      table.Find(keys, scratch, ids.data());
      ASSERT_EQ(ids, known);
      chunk % 2 == 0 ? table.Insert(keys, scratch, ids.data()) : table.InsertMissing(keys, scratch, ids.data());
      ASSERT_EQ(ids, expected);
      copy.Find(table, expected, scratch, ids.data());
      ASSERT_EQ(ids, known);
      copy.Insert(table, expected, scratch, ids.data());
      ASSERT_EQ(ids, expected);
      if (random() % 10 == 0) table.Seal();
      if (random() % 10 == 0) copy.HashAll(scratch);
    }
  }
}

TEST(KeyTable, KeepsIntsThatLieCloseInLittleMemory) {
  std::vector<int64_t> falling(100'000);
  std::iota(falling.rbegin(), falling.rend(), 0);
  Budget budget;
  Budget other;
  Keys scratch(other, false);
  KeyTable table(budget);
  std::array<uint32_t, 1000> ids;
  for (size_t first = 0; first < falling.size(); first += ids.size()) {
    const Column column{Type::kInt, &falling[first]};
    table.Insert({{&column, 1}, ids.size()}, scratch, ids.data());
  }
  EXPECT_EQ(table.size(), falling.size());
  EXPECT_LT(budget.used(), 32 * falling.size());
}

}  // namespace
}  // namespace trident
