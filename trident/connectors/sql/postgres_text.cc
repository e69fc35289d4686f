#include "trident/connectors/sql/postgres_text.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <limits>
#include <optional>

#include "absl/strings/escaping.h"
#include "trident/text.h"

namespace trident::sql {
namespace {

// The catalog's fixed numbers.
constexpr unsigned kBool = 16;
constexpr unsigned kBytea = 17;
constexpr unsigned kInt8 = 20;
constexpr unsigned kInt2 = 21;
constexpr unsigned kInt4 = 23;
constexpr unsigned kFloat4 = 700;
constexpr unsigned kFloat8 = 701;
constexpr unsigned kNumeric = 1700;

template <typename T>
std::optional<T> Parse(std::string_view text) {
  T number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

// A quotient has been rounded already. Any other number stays text if a double would lose some of its digits.
ValueView ReadNumeric(std::string_view text, bool stored) {
  if (const auto whole = Parse<int64_t>(text)) return *whole;
  std::string_view digits = text.substr(0, text.find_last_not_of("0.") + 1);
  digits.remove_prefix(std::min(digits.find_first_not_of("-0."), digits.size()));
  const bool exact = std::ssize(digits) - std::ranges::count(digits, '.') <= std::numeric_limits<double>::digits10;
  const std::optional<double> number = Parse<double>(text);
  return number && (exact || (!stored && text.find('.') != std::string_view::npos)) ? ValueView(*number) : text;
}

void AppendNumber(ValueView value, std::string& out) {
  std::array<char, 32> digits;
  // A whole double is written as an int, which a column of either type takes.
  const bool whole = value.type() == Type::kInt ||
                     (std::abs(value.as_double()) < 0x1p53 && std::trunc(value.as_double()) == value.as_double());
  const auto write = [&](auto number) { return std::to_chars(digits.begin(), digits.end(), number).ptr; };
  out.append(digits.data(), value.type() == Type::kInt ? write(value.as_int())
                            : whole                    ? write(static_cast<int64_t>(value.as_double()))
                                                       : write(value.as_double()));
}

void AppendEscaped(std::string_view text, std::string& out) {
  const auto special = [](char c) { return c == '\\' || c == '\t' || c == '\n' || c == '\r'; };
  while (true) {
    const size_t plain = std::ranges::find_if(text, special) - text.begin();
    out += text.substr(0, plain);
    if (plain == text.size()) return;
    out += text[plain] == '\\' ? "\\\\" : text[plain] == '\t' ? "\\t" : text[plain] == '\n' ? "\\n" : "\\r";
    text.remove_prefix(plain + 1);
  }
}

}  // namespace

Type PostgresColumn::type() const {
  if (oid == kInt8 || oid == kInt4 || oid == kInt2) return Type::kInt;
  if (oid == kFloat8 || oid == kFloat4) return Type::kDouble;
  if (oid == kBool) return Type::kBool;
  if (oid == kBytea) return Type::kBytes;
  return oid == kNumeric ? Type::kAny : Type::kString;
}

ValueView PostgresColumn::Read(std::string_view text) {
  switch (type()) {
    case Type::kInt:
      return Parse<int64_t>(text).value_or(0);
    case Type::kDouble:
      return Parse<double>(text).value_or(0);
    case Type::kBool:
      return text == "t";
    case Type::kBytes:
      bytes = absl::HexStringToBytes({text.data() + 2, text.size() - 2});
      return Bytes{bytes};
    case Type::kAny:
      return ReadNumeric(text, stored);
    default:
      return text;
  }
}

std::string PostgresText(ValueView value) {
  if (value.type() == Type::kBytes) return "\\x" + absl::BytesToHexString({value.text().data(), value.text().size()});
  if (!value.is_number()) return ToText(value);
  std::string text;
  AppendNumber(value, text);
  return text;
}

void AppendForCopy(const Chunk& rows, std::string& out) {
  for (size_t row = 0; row < rows.rows; ++row) {
    for (const Column& column : rows.columns) {
      if (const ValueView value = column[row]; value.is_null()) {
        out += "\\N";
      } else if (value.is_number()) {
        AppendNumber(value, out);
      } else if (value.type() == Type::kString) {
        AppendEscaped(value.text(), out);
      } else {
        AppendEscaped(PostgresText(value), out);
      }
      out += '\t';
    }
    out.back() = '\n';
  }
}

}  // namespace trident::sql
