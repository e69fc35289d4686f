#include "trident/value.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <ostream>

#include "trident/column.h"
#include "trident/data/content.h"

namespace trident {
namespace {

template <typename T>
int Sign(T a, T b) {
  return static_cast<int>(a > b) - static_cast<int>(a < b);
}

int Rank(Type type) {
  if (type == Type::kNull) return static_cast<int>(Type::kAny);
  return static_cast<int>(type == Type::kDouble ? Type::kInt : type);
}

// Exact, where a conversion to double would round ints beyond 2^53.
int CompareIntToDouble(int64_t a, double b) {
  if (std::isnan(b) || b >= 0x1p63) return -1;
  if (b < -0x1p63) return 1;
  const auto whole = static_cast<int64_t>(b);
  return a != whole ? Sign(a, whole) : Sign(static_cast<double>(whole), b);
}

int CompareNumbers(ValueView a, ValueView b) {
  if (a.type() == Type::kInt) {
    return b.type() == Type::kInt ? Sign(a.as_int(), b.as_int()) : CompareIntToDouble(a.as_int(), b.as_double());
  }
  if (b.type() == Type::kInt) return -CompareIntToDouble(b.as_int(), a.as_double());
  const double x = a.as_double();
  const double y = b.as_double();
  return std::isunordered(x, y) ? Sign(std::isnan(x), std::isnan(y)) : Sign(x, y);
}

int CompareItems(std::span<const ValueView> a, std::span<const ValueView> b) {
  for (size_t i = 0; i < a.size() && i < b.size(); ++i) {
    if (const int order = Compare(a[i], b[i]); order != 0) return order;
  }
  return Sign(a.size(), b.size());
}

}  // namespace

std::string_view TypeName(Type type) {
  static constexpr std::array<std::string_view, 9> kNames = {"null",  "bool", "int", "double", "string",
                                                             "bytes", "list", "map", "any"};
  return kNames[static_cast<size_t>(type)];
}

ValueView ValueView::Find(std::string_view key) const {
  if (type() != Type::kMap) return {};
  for (size_t i = 0; i < items().size(); i += 2) {
    if (items()[i].text() == key) return items()[i + 1];
  }
  return {};
}

bool ValueView::SameContent(ValueView a, ValueView b) {
  if (a.has_text()) return a.text() == b.text();
  if (a.type() == Type::kList) return std::ranges::equal(a.items(), b.items());
  if (a.type() == Type::kMap) return SortedEntries(a) == SortedEntries(b);
  return Compare(a, b) == 0;
}

int CompareAny(ValueView a, ValueView b) {
  if (const int order = Sign(Rank(a.type()), Rank(b.type())); order != 0) return order;
  if (a.is_number()) return CompareNumbers(a, b);
  if (a.has_text()) return Sign(a.text().compare(b.text()), 0);
  if (a.type() == Type::kList) return CompareItems(a.items(), b.items());
  if (a.type() == Type::kMap) return CompareItems(SortedEntries(a), SortedEntries(b));
  return Sign(a.as_bool(), b.as_bool());
}

std::ostream& operator<<(std::ostream& out, ValueView value) { return out << ToJson(value); }

Value Value::List(const std::vector<Value>& items) {
  return ValueView::List(std::vector<ValueView>(items.begin(), items.end()));
}

Value Value::Map(const std::vector<std::pair<std::string, Value>>& entries) {
  std::vector<ValueView> items;
  for (const auto& [key, value] : entries) items.insert(items.end(), {key, value});
  return ValueView::Map(items);
}

void Value::Own() {
  const size_t words = (ContentBytes(*this) + kTextPadding) / sizeof(uint64_t);
  const auto storage = std::make_shared<uint64_t[]>(words);
  static_cast<ValueView&>(*this) = CopyContent(*this, reinterpret_cast<char*>(storage.get()));
  storage_ = storage;
}

}  // namespace trident
