// What the text of one cell means.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

#include "trident/internal/memory.h"
#include "trident/table.h"

namespace trident::files {

inline constexpr size_t kMostQuickDigits = 16;

// Reads up to kMostQuickDigits digits of a padded text, eight at a time, and returns how many there were.
inline size_t ReadDigits(const char* text, uint64_t& number) {
  static_assert(std::endian::native == std::endian::little);
  static constexpr uint32_t kPowers[] = {1, 10, 100, 1'000, 10'000, 100'000, 1'000'000, 10'000'000, 100'000'000};
  const auto eight = [](const char* from, uint64_t& value) -> size_t {
    std::memcpy(&value, from, 8);
    value ^= 0x3030303030303030;
    const size_t digits = std::countr_zero((value | (value + 0x7676767676767676)) & 0x8080808080808080) / 8;
    // Two shifts, as one of 64 bits is undefined.
    value = value << (32 - 4 * digits) << (32 - 4 * digits);
    value = (value * 2561 >> 8 & 0x00FF00FF00FF00FF) * 6553601 >> 16;
    value = (value & 0x0000FFFF0000FFFF) * 42949672960001 >> 32;
    return digits;
  };
  if (const size_t digits = eight(text, number); digits < 8) return digits;
  uint64_t rest = 0;
  const size_t more = eight(text + 8, rest);
  number = number * kPowers[more] + rest;
  return 8 + more;
}

// Most ints, quickly. `text` is padded.
inline bool ReadPlainInt(std::string_view text, int64_t& value) {
  const size_t sign = *text.data() == '-' ? 1 : 0;
  uint64_t number = 0;
  const size_t digits = ReadDigits(text.data() + sign, number);
  value = static_cast<int64_t>(sign != 0 ? -number : number);
  return digits != 0 && sign + digits == text.size();
}

std::string_view WithoutSpaces(std::string_view text);

// Whether cells must be converted to have this type.
inline bool IsConverted(Type type) { return type != Type::kString && type != Type::kAny; }
// The int, double or bool that a text spells, or null if it is blank. Empty if it is neither.
std::optional<ValueView> Convert(std::string_view text, Type type, bool decimal_comma);
// Why `value` does not suit the field.
std::string Misfit(const Field& field, ValueView value);

// Whether a spreadsheet might run the text as a formula, once any apostrophes before it are dropped. Such a text is
// written with one more apostrophe, and read with one fewer.
bool NeedsGuard(std::string_view text);

// What is between the quotes of a cell that starts with one. Empty if the cell goes on after its closing quote.
std::optional<std::string_view> Unquote(std::string_view cell, bool crlf, Arena& arena);

}  // namespace trident::files
