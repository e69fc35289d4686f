#include <unicode/ucasemap.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include <bit>
#include <cstring>

#include "trident/builtins.h"
#include "trident/functions/unary.h"

namespace trident {
namespace {

using internal::TextOf;

constexpr uint64_t kOnes = 0x0101010101010101;
constexpr uint64_t kHighBits = 0x80 * kOnes;

// Calls `use(word, place)` for each 8 bytes of a padded text, with zeros beyond its end.
template <typename Use>
void ForEachWord(std::string_view text, Use use) {
  uint64_t word;
  size_t place = 0;
  for (; place + 8 <= text.size(); place += 8) {
    std::memcpy(&word, text.data() + place, 8);
    use(word, place);
  }
  std::memcpy(&word, text.data() + place, 8);
  use(word & ((uint64_t{1} << 8 * (text.size() - place)) - 1), place);
}

// The rules of no particular language, whatever the process's locale.
const UCaseMap* RootCaseMap() {
  static const UCaseMap* const map = [] {
    UErrorCode status = U_ZERO_ERROR;
    return ucasemap_open("", 0, &status);
  }();
  return map;
}

template <bool kUpper>
std::string_view MapUnicodeCase(std::string_view text, std::span<char> room, Arena& arena) {
  if (text.size() > INT32_MAX / 3)
    throw Error(absl::StatusCode::kResourceExhausted, "a text is too long to change its case");
  const auto map = [text](std::span<char> out) -> size_t {
    UErrorCode status = U_ZERO_ERROR;
    const int32_t size = (kUpper ? ucasemap_utf8ToUpper : ucasemap_utf8ToLower)(
        RootCaseMap(), out.data(), static_cast<int32_t>(out.size()), text.data(), static_cast<int32_t>(text.size()),
        &status);
    if (U_FAILURE(status) != 0 && status != U_BUFFER_OVERFLOW_ERROR) throw Error(u_errorName(status));
    return size;
  };
  const size_t size = map(room);
  if (size <= room.size()) return {room.data(), size};
  room = {arena.Allocate(size), size};
  return {room.data(), map(room)};
}

template <bool kUpper>
ValueView MapCase(ValueView value, Arena& arena) {
  const std::string_view text = TextOf(value);
  char* const mapped = arena.Allocate(text.size());
  uint64_t seen = 0;
  ForEachWord(text, [&](uint64_t word, size_t place) {
    constexpr uint64_t kFirst = kUpper ? U'a' : U'A';
    const uint64_t letters = ((word + (0x80 - kFirst) * kOnes) ^ (word + (0x80 - kFirst - 26) * kOnes)) & kHighBits;
    const uint64_t changed = word ^ letters >> 2;
    std::memcpy(mapped + place, &changed, 8);
    seen |= word;
  });
  if ((seen & kHighBits) == 0) return std::string_view(mapped, text.size());
  return MapUnicodeCase<kUpper>(text, {mapped, text.size()}, arena);
}

bool IsSpace(UChar32 character) {
  if (character < 0x80) return character == ' ' || (character >= '\t' && character <= '\r');
  return u_isUWhiteSpace(character) != 0;
}

ValueView TrimText(ValueView value, Arena& /*arena*/) {
  std::string_view text = TextOf(value);
  UChar32 character = 0;
  while (!text.empty()) {
    size_t next = 0;
    U8_NEXT(text.data(), next, text.size(), character);
    if (!IsSpace(character)) break;
    text.remove_prefix(next);
  }
  while (!text.empty()) {
    const std::string_view tail = text.substr(text.size() - std::min<size_t>(text.size(), U8_MAX_LENGTH));
    auto start = static_cast<int32_t>(tail.size());
    U8_PREV(tail.data(), 0, start, character);
    if (!IsSpace(character)) break;
    text.remove_suffix(tail.size() - start);
  }
  return text;
}

[[gnu::always_inline]] inline int64_t LengthOf(ValueView value) {
  if (value.type() == Type::kBytes) return std::ssize(value.text());
  if (value.has_items()) return std::ssize(value.items()) / (value.type() == Type::kMap ? 2 : 1);
  const std::string_view text = TextOf(value);
  size_t trailing = 0;
  ForEachWord(text, [&](uint64_t word, size_t /*place*/) {
    trailing += ((word & ~(word << 1) & kHighBits) >> 7) * kOnes >> 56;
  });
  return static_cast<int64_t>(text.size() - trailing);
}

}  // namespace

Function Lower() {
  return Unary<Type::kString>("lower", Type::kString,
                              [](ValueView value, Arena& arena) { return MapCase<false>(value, arena); });
}

Function Upper() {
  return Unary<Type::kString>("upper", Type::kString,
                              [](ValueView value, Arena& arena) { return MapCase<true>(value, arena); });
}

Function Trim() {
  return Unary<Type::kString>("trim", Type::kString,
                              [](ValueView value, Arena& arena) { return TrimText(value, arena); });
}

Function Length() {
  return Unary<Type::kInt>("length", Type::kAny, [](ValueView value, Arena& /*arena*/) { return LengthOf(value); });
}

Function Append(std::string text) {
  return Unary<Type::kString>("append", Type::kString, [suffix = Value(text)](ValueView value, Arena& arena) {
    const std::string_view start = TextOf(value);
    char* const joined = arena.Allocate(start.size() + suffix.text().size());
    CopyPadded(start, joined);
    CopyPadded(suffix.text(), joined + start.size());
    return std::string_view(joined, start.size() + suffix.text().size());
  });
}

}  // namespace trident
