#include "tests/trident/model.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <set>

namespace trident::testing {
namespace {

int64_t Scattered(int64_t n) { return static_cast<int64_t>(n * 0x9E3779B97F4A7C15); }

// The lengths straddle those at which keys and sorts change their method.
Value LongText(int64_t n) {
  constexpr std::array<size_t, 8> kLengths = {7, 10, 13, 14, 15, 21, 255, 300};
  return std::string(kLengths[n % 8], 'x') + std::to_string(n / 8);
}

Value Mixed(int64_t n) {
  const int64_t k = n / 8;
  const std::array<Value, 8> values = {k,           static_cast<double>(k), std::to_string(k), k % 2 == 0,
                                       LongText(k), Value::List({k, "é"}),  Scattered(k + 1),  0.5 - k};
  return values[n % 8];
}

}  // namespace

Dice::Dice(uint64_t seed) : random_(seed + 1'000'003 * GTEST_FLAG_GET(random_seed)) {}

const std::vector<Domain>& KeyDomains() {
  static const auto* const domains = new std::vector<Domain>{
      {Type::kInt, [](int64_t n) { return n - 20; }},
      {Type::kAny, [](int64_t n) { return n % 97 == 96 ? Value(static_cast<double>(n)) : Value(n); }},
      {Type::kInt, [](int64_t n) { return n % 151 == 150 ? Scattered(n) : 3 * n; }},
      {Type::kInt, Scattered},
      {Type::kInt, [](int64_t n) { return INT64_MAX - n; }},
      {Type::kInt, [](int64_t n) { return INT64_MIN + n; }},
      {Type::kDouble, [](int64_t n) { return 0.25 * static_cast<double>(n - 9); }},
      {Type::kString, [](int64_t n) { return std::to_string(n / 3) + std::string(n % 3, '\0'); }},
      {Type::kString, [](int64_t n) { return n == 0 ? "" : (n % 2 == 0 ? "é" : "z") + std::to_string(n); }},
      {Type::kString, LongText},
      {Type::kAny, Mixed},
  };
  return *domains;
}

namespace model {
namespace {

// A long double holds every int exactly.
long double Number(ValueView value) {
  return value.type() == Type::kInt ? static_cast<long double>(value.as_int()) : value.as_double();
}

bool Less(ValueView a, ValueView b) {
  if (a.is_number() && b.is_number()) return Number(a) < Number(b);
  if (a.type() != b.type()) return a.type() < b.type();
  if (a.has_text()) return a.text() < b.text();
  if (a.has_items()) return std::ranges::lexicographical_compare(a.items(), b.items(), Less);
  return !a.as_bool() && b.as_bool();
}

}  // namespace

std::string Text(const Row& row) {
  std::string text;
  for (const Value& value : row) text += ToJson(value) + " ";
  return text;
}

Row Only(const Row& row, const Places& places) {
  Row picked;
  for (const size_t place : places) picked.push_back(row[place]);
  return picked;
}

Rows Sorted(const Rows& rows, const Places& by, Order order) {
  const auto before = [&](const Row& a, const Row& b) {
    for (const size_t field : by) {
      if (a[field].is_null() != b[field].is_null()) return b[field].is_null();
      if (Less(a[field], b[field])) return order == Order::kAscending;
      if (Less(b[field], a[field])) return order == Order::kDescending;
    }
    return false;
  };
  // Equal rows keep the order in which they are inserted.
  const std::multiset<Row, decltype(before)> sorted(rows.begin(), rows.end(), before);
  return {sorted.begin(), sorted.end()};
}

std::vector<Rows> Grouped(const Rows& rows, const Places& keys) {
  std::map<std::string, size_t> places;
  std::vector<Rows> groups;
  for (const Row& row : rows) {
    const auto [found, added] = places.emplace(Text(Only(row, keys)), groups.size());
    if (added) groups.emplace_back();
    groups[found->second].push_back(row);
  }
  return groups;
}

Rows Joined(const Rows& left, const Rows& right, size_t width, size_t keys, JoinType type) {
  std::map<std::string, std::array<Rows, 2>> sides;
  for (const Row& row : left) sides[Text({row.begin(), row.begin() + keys})][0].push_back(row);
  for (const Row& row : right) sides[Text({row.begin(), row.begin() + keys})][1].push_back(row);
  Rows joined;
  for (auto& [key, both] : sides) {
    auto& [lefts, rights] = both;
    if (rights.empty() && (type == JoinType::kLeft || type == JoinType::kFull)) rights.emplace_back(width);
    if (lefts.empty() && (type == JoinType::kRight || type == JoinType::kFull)) {
      lefts.emplace_back(rights[0].begin(), rights[0].begin() + keys).resize(width);
    }
    for (const Row& a : lefts) {
      for (const Row& b : rights) {
        Row& row = joined.emplace_back(a);
        row.insert(row.end(), b.begin() + keys, b.end());
      }
    }
  }
  return joined;
}

Value Aggregated(const std::string& name, const Rows& rows, size_t field) {
  Row values;
  for (const Row& row : rows) {
    if (!row[field].is_null()) values.push_back(row[field]);
  }
  if (name == "count") return values.size();
  if (name == "collect") return Value::List(values);
  if (name == "count_distinct") {
    std::set<std::string> seen;
    for (const Value& value : values) seen.insert(ToJson(value));
    return seen.size();
  }
  if (name == "sum") {
    double sum = 0;
    for (const Value& value : values) sum += value.as_number();
    const bool whole = std::ranges::all_of(values, [](ValueView value) { return value.type() == Type::kInt; });
    return whole ? Value(static_cast<int64_t>(sum)) : Value(sum);
  }
  if (values.empty()) return {};
  // Of an int and an equal double, the int is kept.
  return std::ranges::min(values, [&](ValueView a, ValueView b) {
    return Less(a, b) == Less(b, a) ? a.type() < b.type() : Less(a, b) == (name == "min");
  });
}

}  // namespace model
}  // namespace trident::testing
