// The values that rows hold.
#pragma once

#include <bit>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace trident {

// No value has the type kAny: it is that of a field whose values may differ in type.
enum class Type : uint8_t { kNull, kBool, kInt, kDouble, kString, kBytes, kList, kMap, kAny };

std::string_view TypeName(Type type);

// How deep lists and maps may nest in a value that comes from JSON, YAML or Lua.
inline constexpr int kMaxNesting = 100;

// Binary data, as opposed to UTF-8 text. It owns nothing.
struct Bytes {
  std::string_view data;
};

// A value of any type. Like std::string_view, it owns nothing and is passed by value.
class ValueView {
 public:
  constexpr ValueView() = default;
  constexpr ValueView(std::nullptr_t) {}
  template <std::integral T>
  constexpr ValueView(T value)
      : ValueView(std::same_as<T, bool> ? Type::kBool : Type::kInt, 0, static_cast<uint64_t>(value)) {}
  constexpr ValueView(double value) : ValueView(Type::kDouble, 0, std::bit_cast<uint64_t>(value)) {}
  ValueView(std::string_view text) : ValueView(Type::kString, text.size(), std::bit_cast<uint64_t>(text.data())) {}
  ValueView(const std::string& text) : ValueView(std::string_view(text)) {}
  ValueView(const char* text) : ValueView(std::string_view(text)) {}
  ValueView(Bytes bytes) : ValueView(Type::kBytes, bytes.data.size(), std::bit_cast<uint64_t>(bytes.data.data())) {}

  static ValueView List(std::span<const ValueView> items) {
    return {Type::kList, items.size(), std::bit_cast<uint64_t>(items.data())};
  }
  // `items` alternates string keys and their values.
  static ValueView Map(std::span<const ValueView> items) {
    return {Type::kMap, items.size(), std::bit_cast<uint64_t>(items.data())};
  }

  Type type() const { return static_cast<Type>(head_); }
  bool is_null() const { return type() == Type::kNull; }
  bool is_number() const { return type() == Type::kInt || type() == Type::kDouble; }
  bool has_text() const { return type() == Type::kString || type() == Type::kBytes; }
  bool has_items() const { return type() == Type::kList || type() == Type::kMap; }

  // Each of these requires a value of the matching type.
  bool as_bool() const { return body_ != 0; }
  int64_t as_int() const { return static_cast<int64_t>(body_); }
  double as_double() const { return std::bit_cast<double>(body_); }
  double as_number() const { return type() == Type::kInt ? static_cast<double>(as_int()) : as_double(); }
  std::string_view text() const { return {std::bit_cast<const char*>(body_), head_ >> 8}; }
  std::span<const ValueView> items() const { return {std::bit_cast<const ValueView*>(body_), head_ >> 8}; }

  // A map's value for `key`; null if it has none or is no map.
  ValueView Find(std::string_view key) const;

  // Equal in type and value, as keys are: 1 differs from 1.0, and null equals null.
  friend bool operator==(ValueView a, ValueView b) {
    return a.head_ == b.head_ && (a.type() <= Type::kInt ? a.body_ == b.body_ : SameContent(a, b));
  }

 private:
  static bool SameContent(ValueView a, ValueView b);

  constexpr ValueView(Type type, size_t size, uint64_t body)
      : head_(size << 8 | static_cast<uint64_t>(type)), body_(body) {}

  uint64_t head_ = 0;
  uint64_t body_ = 0;
};

// An immutable value that owns its content. Copies share it, and a view of it lasts as long as any copy.
class Value : public ValueView {
 public:
  Value() = default;
  template <typename T>
    requires std::constructible_from<ValueView, const T&>
  Value(const T& value) : ValueView(value) {
    if (type() >= Type::kString) Own();
  }

  static Value List(const std::vector<Value>& items);
  static Value Map(const std::vector<std::pair<std::string, Value>>& entries);

 private:
  void Own();

  std::shared_ptr<const void> storage_;
};

using Row = std::vector<Value>;

int CompareAny(ValueView a, ValueView b);

// Negative, zero or positive. Numbers order by value, with NaN greatest, and strings by code point. Different kinds
// order as bool, number, string, bytes, list, map, null.
inline int Compare(ValueView a, ValueView b) {
  const auto sign = [](auto x, auto y) { return static_cast<int>(x > y) - static_cast<int>(x < y); };
  if (a.type() == Type::kInt && b.type() == Type::kInt) return sign(a.as_int(), b.as_int());
  if (a.type() == Type::kDouble && b.type() == Type::kDouble && !std::isunordered(a.as_double(), b.as_double())) {
    return sign(a.as_double(), b.as_double());
  }
  if (a.type() == Type::kString && b.type() == Type::kString) return sign(a.text().compare(b.text()), 0);
  return CompareAny(a, b);
}

// Compact JSON. Bytes become base64 text; NaN and the infinities become null.
std::string ToJson(ValueView value);
std::ostream& operator<<(std::ostream& out, ValueView value);

}  // namespace trident
