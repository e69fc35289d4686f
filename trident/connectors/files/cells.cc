#include "trident/connectors/files/cells.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "trident/data/digits.h"
#include "trident/text/message.h"

namespace trident::files {
namespace {

std::optional<ValueView> ParseInt(std::string_view text, char point) {
  // 12.0 and 12.00 are 12, but 12.000 is twelve thousand in much of the world.
  if (const size_t at = text.find(point); at != std::string_view::npos) {
    if (text.substr(at + 1) == "0" || text.substr(at + 1) == "00") text = text.substr(0, at);
  }
  return ParseNumber<int64_t>(text);
}

std::optional<ValueView> ParseWithComma(std::string_view text) {
  if (text.find('.') != std::string_view::npos) return std::nullopt;
  std::string with_point(text);
  std::ranges::replace(with_point, ',', '.');
  return ParseNumber<double>(with_point);
}

}  // namespace

std::optional<ValueView> Convert(std::string_view text, Type type, bool decimal_comma) {
  text = WithoutSpaces(text);
  if (text.empty()) return ValueView();
  if (type == Type::kInt) return ParseInt(text, decimal_comma ? ',' : '.');
  if (type == Type::kDouble) return decimal_comma ? ParseWithComma(text) : ParseNumber<double>(text);
  if (bool truth = false; type == Type::kBool && absl::SimpleAtob({text.data(), text.size()}, &truth)) return truth;
  return std::nullopt;
}

std::string Misfit(const Field& field, ValueView value) {
  const bool comma = field.type == Type::kDouble && value.has_text() && ParseWithComma(WithoutSpaces(value.text()));
  return Cat("field ", Quote(field.name), " holds ", TypeName(field.type), ", not ", Describe(value),
             comma ? "; if that comma is a decimal point, set `decimal_comma: true`" : "; `fields` sets its type");
}

bool NeedsGuard(std::string_view text) {
  size_t first = 0;
  while (first < text.size() && text[first] == '\'') ++first;
  while (first < text.size() && (text[first] == ' ' || text[first] == '\n')) ++first;
  if (first == text.size()) return false;
  const char c = text[first];
  if (c != '+' && c != '-') return c == '=' || c == '@' || c == '\t' || c == '\r';
  const std::string_view rest = text.substr(first + 1);
  return rest.empty() || (!absl::ascii_isdigit(rest[0]) && rest[0] != '.') || !ParseNumber<double>(rest);
}

std::optional<std::string_view> Unquote(std::string_view cell, bool crlf, Arena& arena) {
  const size_t last = cell.find_last_not_of(" \r");
  if (last == 0 || cell[last] != '"') return std::nullopt;
  const std::string_view inner = cell.substr(1, last - 1);
  if (inner.find('"') == std::string_view::npos && (!crlf || inner.find('\r') == std::string_view::npos)) return inner;
  char* const start = arena.Allocate(inner.size());
  char* out = start;
  for (const char* at = inner.begin(); at != inner.end(); ++at) {
    if (*at == '"' && (++at == inner.end() || *at != '"')) return std::nullopt;
    if (!crlf || *at != '\r' || at[1] != '\n') *out++ = *at;
  }
  return std::string_view(start, out);
}

}  // namespace trident::files
