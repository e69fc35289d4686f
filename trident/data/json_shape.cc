#include "trident/data/json_shape.h"

#include <unicode/utf16.h>
#include <unicode/utf8.h>

#include <algorithm>

#include "absl/strings/ascii.h"

namespace trident {
namespace {

// Learning a shape costs about as much as this many rows gain by it.
constexpr size_t kRowsPerLesson = 16;
constexpr size_t kLongestPause = 1 << 16;
// Rows with more keys than this take too long to learn.
constexpr size_t kLongestLesson = 1 << 13;

// The keys that lead to a value. An item of a list has a null one.
using Keys = std::vector<std::string_view>;

enum class Relation : uint8_t { kApart, kSame, kUnclear };

Relation Relate(const JsonPath& path, const Keys& keys) {
  if (keys[0] == path.whole) return keys.size() == 1 ? Relation::kSame : Relation::kUnclear;
  for (size_t i = 0; i < std::min(keys.size(), path.steps.size()); ++i) {
    if (keys[i].data() == nullptr) return Relation::kUnclear;
    if (keys[i] != path.steps[i]) return Relation::kApart;
  }
  return keys.size() == path.steps.size() ? Relation::kSame : Relation::kUnclear;
}

// After the string, number or word at `at`.
size_t TokenEnd(std::string_view row, size_t at) {
  if (row[at] != '"') return row.find_first_of(",]} \t\r\n", at);
  for (++at; row[at] != '"'; ++at) at += row[at] == '\\' ? 1 : 0;
  return at + 1;
}

// Steps over an escape of the form \uXXXX. Negative if there is none.
UChar32 TakeCodeUnit(const char*& at) {
  uint16_t unit = 0;
  if (at[0] != '\\' || at[1] != 'u' || std::from_chars(at + 2, at + 6, unit, 16).ptr != at + 6) return -1;
  at += 6;
  return unit;
}

// Steps over an escape, and gives its character. Negative if it is not valid.
UChar32 TakeEscape(const char*& at) {
  constexpr std::string_view kNames = "\"\\/bfnrt";
  constexpr std::string_view kMeanings = "\"\\/\b\f\n\r\t";
  if (const auto* name = std::ranges::find(kNames, at[1]); name != kNames.end()) {
    at += 2;
    return kMeanings[name - kNames.begin()];
  }
  const UChar32 first = TakeCodeUnit(at);
  if (!U_IS_SURROGATE(first)) return first;
  const UChar32 second = TakeCodeUnit(at);
  return U16_IS_LEAD(first) && U16_IS_TRAIL(second) ? U16_GET_SUPPLEMENTARY(first, second) : -1;
}

}  // namespace

JsonShape::Literal::Literal(std::string_view spelling) : text(spelling) {
  std::memcpy(words, text.data(), std::min(text.size(), sizeof(words)));
  std::memset(masks, 0xFF, std::min(text.size(), sizeof(masks)));
}

void JsonShape::Offer(std::string_view row, std::span<const JsonPath> paths) {
  if (fits_ + ++misfits_ < pause_ || row.size() > kLongestLesson) return;
  if (!WithoutSpaces(row).starts_with('{')) return;
  const bool useful = fits_ > misfits_;
  pause_ = std::clamp(useful ? 0 : 2 * pause_, kRowsPerLesson, kLongestPause);
  fits_ = misfits_ = 0;
  if (useful) return;
  slots_.clear();
  row_ = row;
  Learn(paths);
}

void JsonShape::Learn(std::span<const JsonPath> paths) {
  const std::string_view row = row_;
  std::vector<Slot> slots;
  std::vector<bool> found(paths.size());
  // To notice a repeated key, of which a parser heeds only the first.
  std::vector<Keys> maps;
  Keys keys;
  size_t literal = 0;
  bool key_next = false;
  for (size_t at = 0; at < row.size();) {
    const char c = row[at];
    if (c == '{' || c == '[') {
      const bool item = !keys.empty() && keys.back().data() == nullptr;
      const auto is_field = [&](const JsonPath& path) {
        return item ? Relate(path, keys) != Relation::kApart : Relate(path, keys) == Relation::kSame;
      };
      if (!keys.empty() && std::ranges::any_of(paths, is_field)) return;
      if (!item && std::ranges::count(maps, keys) > 0) return;
      if (!item) maps.push_back(keys);
      keys.push_back(c == '{' ? std::string_view("") : std::string_view());
    }
    if (c == '}' || c == ']') keys.pop_back();
    if (c == '{' || c == ',') key_next = keys.back().data() != nullptr;
    if (c != '"' && c != '-' && !absl::ascii_isalnum(c)) {
      ++at;
      continue;
    }
    const size_t start = std::exchange(at, TokenEnd(row, at));
    if (std::exchange(key_next, false)) {
      keys.back() = row.substr(start + 1, at - start - 2);
      if (keys.back().find('\\') != std::string_view::npos) return;
      continue;
    }
    Slot& slot = slots.emplace_back(Slot{Literal(row.substr(literal, start - literal)), paths.size()});
    literal = at;
    for (size_t field = 0; field < paths.size(); ++field) {
      const Relation relation = Relate(paths[field], keys);
      if (relation == Relation::kApart) continue;
      if (relation == Relation::kUnclear || found[field] || slot.field != paths.size()) return;
      found[field] = true;
      slot.field = field;
    }
  }
  slots_ = std::move(slots);
  end_ = Literal(row.substr(literal));
}

const char* JsonShape::ReadEscaped(const char* start, const char* limit, ValueView& value, Arena& arena) {
  const char* end = FindStop(start, limit);
  while (end < limit && *end == '\\') end = FindStop(end + 2, limit);
  if (end >= limit || *end != '"') return nullptr;
  // No character is longer than its escape.
  char* const text = arena.Allocate(end - start);
  size_t size = 0;
  for (const char* at = start; at < end;) {
    if (*at != '\\') {
      text[size++] = *at++;
    } else if (const UChar32 character = TakeEscape(at); character >= 0) {
      U8_APPEND_UNSAFE(text, size, character);
    } else {
      return nullptr;
    }
  }
  value = std::string_view(text, size);
  return end + 1;
}

const char* JsonShape::ReadWord(const char* at, ValueView& value) {
  const std::string_view word(at, 5);
  if (word != "false" && !word.starts_with("true") && !word.starts_with("null")) return nullptr;
  value = *at == 'n' ? ValueView() : ValueView(*at == 't');
  return at + (*at == 'f' ? 5 : 4);
}

const char* JsonShape::ReadDouble(const char* start, const char* point, const char* limit, ValueView& value) {
  const char* end = point + 1;
  while (end < limit && absl::ascii_isdigit(*end)) ++end;
  double number = 0;
  if (end == point + 1) return nullptr;
  if (!ReadPlainDouble({start, end}, number) && std::from_chars(start, end, number).ec != std::errc()) return nullptr;
  value = number;
  return end;
}

}  // namespace trident
