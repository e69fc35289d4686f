#include <charconv>
#include <cmath>
#include <optional>

#include "absl/time/time.h"
#include "trident/builtins.h"
#include "trident/data/column_loops.h"
#include "trident/data/digits.h"
#include "trident/functions/times.h"
#include "trident/functions/unary.h"
#include "trident/text/message.h"

namespace trident {
namespace {

[[noreturn]] void Refuse(ValueView value, std::string_view wanted) {
  throw Error(Cat("cannot convert ", Describe(value), " to ", wanted));
}

template <typename Number>
std::optional<Number> Parse(ValueView value) {
  return value.has_text() ? ParseNumber<Number>(WithoutSpaces(value.text())) : std::nullopt;
}

// The quick part of a Unary.
template <auto kReadPlain>
constexpr auto kReadPlainTexts = [](std::span<const ValueView> values, auto* numbers, Arena& /*arena*/) {
  size_t row = 0;
  for (; row < values.size() && values[row].has_text() && kReadPlain(values[row].text(), numbers[row]); ++row) {
    FetchAhead(values, row);
  }
  return row;
};

int64_t AsInt(ValueView value) {
  if (value.type() == Type::kInt || value.type() == Type::kBool) return value.as_int();
  if (value.type() == Type::kDouble && value.as_double() >= -0x1p63 && value.as_double() < 0x1p63) {
    return static_cast<int64_t>(value.as_double());
  }
  if (const auto parsed = Parse<int64_t>(value)) return *parsed;
  Refuse(value, "a 64-bit int");
}

double AsDouble(ValueView value) {
  if (value.is_number()) return value.as_number();
  if (value.type() == Type::kBool) return value.as_bool() ? 1 : 0;
  if (const auto parsed = Parse<double>(value)) return *parsed;
  Refuse(value, "a double");
}

ValueView AsString(ValueView value, Arena& arena) {
  if (value.has_text()) return internal::TextOf(value);
  if (value.type() == Type::kInt) {
    std::array<char, 20> digits;
    return arena.CopyText({digits.data(), std::to_chars(digits.begin(), digits.end(), value.as_int()).ptr});
  }
  if (value.type() == Type::kDouble && !std::isfinite(value.as_double())) {
    if (std::isnan(value.as_double())) return arena.CopyText("NaN");
    return arena.CopyText(value.as_double() > 0 ? "Infinity" : "-Infinity");
  }
  return arena.CopyText(ToJson(value));
}

int64_t AsTime(ValueView value, const std::string& format) {
  if (format.empty()) {
    if (value.type() == Type::kInt) return value.as_int();
    if (const auto time = value.has_text() ? ReadIsoTime(value) : std::nullopt) return *time;
    Refuse(value, "a time: it is not ISO 8601, such as 2024-11-05T06:00:00Z; give `with.format` for another form");
  }
  const std::string text = value.has_text() ? std::string(value.text()) : ToJson(value);
  absl::Time time;
  const bool parsed = absl::ParseTime(format, text, &time, nullptr);
  const int64_t milliseconds = absl::ToUnixMillis(time);
  if (!parsed || milliseconds == INT64_MAX || milliseconds == INT64_MIN)
    Refuse(value, "a time of the format " + Quote(format));
  return milliseconds;
}

}  // namespace

Function ToInt() {
  return Unary<Type::kInt>(
      "to_int", Type::kAny, [](ValueView value, Arena& /*arena*/) { return AsInt(value); }, 1,
      kReadPlainTexts<ReadPlainInt>);
}

Function ToDouble() {
  return Unary<Type::kDouble>(
      "to_double", Type::kAny, [](ValueView value, Arena& /*arena*/) { return AsDouble(value); }, 1,
      kReadPlainTexts<ReadPlainDouble>);
}

Function ToString() {
  return Unary<Type::kString>(
      "to_string", Type::kAny, [](ValueView value, Arena& arena) { return AsString(value, arena); }, 4);
}

Function ToTime(std::string format) {
  const size_t cost = format.empty() ? 2 : 64;
  return Unary<Type::kInt>(
      "to_time", Type::kAny,
      [format = std::move(format)](ValueView value, Arena& /*arena*/) { return AsTime(value, format); }, cost);
}

}  // namespace trident
