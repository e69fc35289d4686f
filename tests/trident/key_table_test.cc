#include "trident/data/key_table.h"

#include <gtest/gtest.h>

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
}

TEST(KeyTable, TellsApartKeysThatDifferInOneByte) {
  for (const size_t arity : {1, 2}) ExpectNumberedAsByAMap(2000, arity, true);
}

TEST(KeyTable, NumbersKeysInTheOrderOfArrivalOnceItHasOutgrownTheCache) { ExpectNumberedAsByAMap(150'000, 1, false); }

}  // namespace
}  // namespace trident
