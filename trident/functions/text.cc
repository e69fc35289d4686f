#include <unicode/ucasemap.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include "trident/builtins.h"
#include "trident/functions/simd_text.h"
#include "trident/functions/unary.h"

namespace trident {
namespace {

using internal::TextOf;

// The rules of no particular language, whatever the process's locale.
const UCaseMap* RootCaseMap() {
  static const UCaseMap* const map = [] {
    UErrorCode status = U_ZERO_ERROR;
    return ucasemap_open("", 0, &status);
  }();
  return map;
}

template <bool kUpper>
std::string_view MapUnicodeCase(std::string_view text, Arena& arena) {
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
  std::span<char> room(arena.Allocate(text.size()), text.size());
  const size_t size = map(room);
  if (size <= room.size()) return {room.data(), size};
  room = {arena.Allocate(size), size};
  return {room.data(), map(room)};
}

template <bool kUpper>
Function MapCase(std::string name) {
  return Unary<Type::kString>(
      std::move(name), Type::kString,
      [](ValueView value, Arena& arena) { return MapUnicodeCase<kUpper>(TextOf(value), arena); }, 1,
      [](std::span<const ValueView> values, ValueView* results, Arena& arena) {
        return FlipAsciiCase(values, kUpper ? 'a' : 'A', arena, results);
      });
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

// Of anything but a string.
int64_t SizeOf(ValueView value) {
  if (value.type() == Type::kBytes) return std::ssize(value.text());
  if (!value.has_items()) internal::ThrowWrongType(Type::kString, value);
  return std::ssize(value.items()) / (value.type() == Type::kMap ? 2 : 1);
}

}  // namespace

Function Lower() { return MapCase<false>("lower"); }
Function Upper() { return MapCase<true>("upper"); }

Function Trim() {
  return Unary<Type::kString>("trim", Type::kString,
                              [](ValueView value, Arena& arena) { return TrimText(value, arena); });
}

Function Length() {
  return Unary<Type::kInt>(
      "length", Type::kAny, [](ValueView value, Arena& /*arena*/) { return SizeOf(value); }, 1,
      [](std::span<const ValueView> values, int64_t* results, Arena& /*arena*/) {
        return CountCharacters(values, results);
      });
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
