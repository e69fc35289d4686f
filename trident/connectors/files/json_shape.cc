#include "trident/connectors/files/json_shape.h"

#include <algorithm>

#include "absl/strings/ascii.h"

namespace trident::files {
namespace {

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
  if (row[at] != '"') return row.find_first_of(",]} \t\r", at);
  for (++at; row[at] != '"'; ++at) at += row[at] == '\\' ? 1 : 0;
  return at + 1;
}

}  // namespace

JsonShape::Literal::Literal(std::string_view spelling) : text(spelling) {
  std::memcpy(words, text.data(), std::min(text.size(), sizeof(words)));
  std::memset(masks, 0xFF, std::min(text.size(), sizeof(masks)));
}

bool JsonShape::Learn(std::string_view row, std::span<const JsonPath> paths) {
  slots_.clear();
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
      if (!keys.empty() && std::ranges::any_of(paths, is_field)) return false;
      if (!item && std::ranges::count(maps, keys) > 0) return false;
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
      if (keys.back().find('\\') != std::string_view::npos) return false;
      continue;
    }
    Slot& slot = slots.emplace_back(Slot{Literal(row.substr(literal, start - literal)), paths.size()});
    literal = at;
    for (size_t field = 0; field < paths.size(); ++field) {
      const Relation relation = Relate(paths[field], keys);
      if (relation == Relation::kApart) continue;
      if (relation == Relation::kUnclear || found[field] || slot.field != paths.size()) return false;
      found[field] = true;
      slot.field = field;
    }
  }
  slots_ = std::move(slots);
  end_ = Literal(row.substr(literal));
  return true;
}

const char* JsonShape::ReadWord(const char* at, ValueView& value) {
  const std::string_view word(at, 5);
  if (word != "false" && !word.starts_with("true") && !word.starts_with("null")) return nullptr;
  value = *at == 'n' ? ValueView() : ValueView(*at == 't');
  return at + (*at == 'f' ? 5 : 4);
}

const char* JsonShape::ReadDouble(const char* start, const char* point, ValueView& value) {
  const char* end = point + 1;
  while (absl::ascii_isdigit(*end)) ++end;
  double number = 0;
  if (end == point + 1 || std::from_chars(start, end, number).ec != std::errc()) return nullptr;
  value = number;
  return end;
}

}  // namespace trident::files
