#include <charconv>
#include <chrono>
#include <cmath>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/time/time.h"
#include "trident/builtins.h"
#include "trident/functions/times.h"
#include "trident/functions/unary.h"
#include "trident/text/message.h"

namespace trident {
namespace {

absl::string_view Spelling(ValueView value) {
  const absl::string_view text(value.text().data(), value.text().size());
  return !text.empty() && text.front() > ' ' && text.back() > ' ' ? text : absl::StripAsciiWhitespace(text);
}

[[noreturn]] void Refuse(ValueView value, std::string_view wanted) {
  throw Error(Cat("cannot convert ", Describe(value), " to ", wanted));
}

template <typename Number>
std::optional<Number> Parse(ValueView value) {
  if (!value.has_text()) return std::nullopt;
  absl::string_view text = Spelling(value);
  if (text.size() > 1 && text[0] == '+' && text[1] != '-') text.remove_prefix(1);
  Number parsed = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), parsed);
  return error == std::errc() && end == text.end() ? std::optional(parsed) : std::nullopt;
}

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

// Reads a date, then perhaps a time to the minute, the second or a fraction, then perhaps a zone. Abseil would need a
// try for each of these forms, at ten times the cost of each.
class IsoReader {
 public:
  explicit IsoReader(absl::string_view text) : text_(text) {}

  std::optional<int64_t> Milliseconds() {
    const int year = Number(4, 9999);
    const bool extended = Take("-");
    const int month = Number(2, 12);
    valid_ &= Take("-") == extended;
    const std::chrono::year_month_day date = std::chrono::year(year) / month / Number(2, 31);
    int64_t milliseconds = 0;
    if (Take("Tt ")) {
      milliseconds = Minutes() * 60'000;
      if (Take(":") || (!extended && AtDigit())) milliseconds += Seconds();
      Take(" ");
      if (Take("+")) {
        milliseconds -= Minutes() * 60'000;
      } else if (Take("-")) {
        milliseconds += Minutes() * 60'000;
      } else {
        Take("Zz");
      }
    }
    if (!valid_ || !text_.empty() || !date.ok()) return std::nullopt;
    return std::chrono::sys_days(date).time_since_epoch().count() * 86'400'000 + milliseconds;
  }

 private:
  bool AtDigit() const { return !text_.empty() && absl::ascii_isdigit(text_[0]); }

  bool Take(std::string_view any_of) {
    if (text_.empty() || std::ranges::find(any_of, text_[0]) == any_of.end()) return false;
    text_.remove_prefix(1);
    return true;
  }

  int Number(int digits, int most) {
    int number = 0;
    for (; digits > 0 && AtDigit(); --digits, text_.remove_prefix(1)) number = number * 10 + (text_[0] - '0');
    valid_ &= digits == 0 && number <= most;
    return number;
  }

  int64_t Minutes() {
    const int64_t hours = Number(2, 23);
    return hours * 60 + (Take(":") || AtDigit() ? Number(2, 59) : 0);
  }

  int64_t Seconds() {
    int64_t milliseconds = int64_t{Number(2, 60)} * 1000;
    if (Take(".,")) {
      valid_ &= AtDigit();
      for (int64_t unit = 100; AtDigit(); unit /= 10) milliseconds += unit * Number(1, 9);
    }
    return milliseconds;
  }

  absl::string_view text_;
  bool valid_ = true;
};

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

std::optional<int64_t> ReadIsoTime(ValueView text) { return IsoReader(Spelling(text)).Milliseconds(); }

Function ToInt() {
  return Unary<Type::kInt>("to_int", Type::kAny, [](ValueView value, Arena& /*arena*/) { return AsInt(value); });
}

Function ToDouble() {
  return Unary<Type::kDouble>("to_double", Type::kAny,
                              [](ValueView value, Arena& /*arena*/) { return AsDouble(value); });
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
