// Reads numbers from text.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>

#include "absl/strings/ascii.h"

namespace trident {

inline constexpr size_t kMostQuickDigits = 16;

inline constexpr auto kPowersOfTen = [] {
  std::array<int64_t, kMostQuickDigits + 1> powers = {1};
  for (size_t i = 1; i < powers.size(); ++i) powers[i] = 10 * powers[i - 1];
  return powers;
}();

// Reads up to `most` digits of a padded text, eight at a time, and returns how many there were. It never reads more
// than kMostQuickDigits.
[[gnu::always_inline]] inline size_t ReadDigits(const char* text, uint64_t& number, size_t most = kMostQuickDigits) {
  static_assert(std::endian::native == std::endian::little);
  const auto eight = [](const char* from, size_t limit, uint64_t& value) -> size_t {
    std::memcpy(&value, from, 8);
    value ^= 0x3030303030303030;
    const uint64_t others = (value | (value + 0x7676767676767676)) & 0x8080808080808080;
    const size_t digits = std::min<size_t>(std::countr_zero(others) / 8, limit);
    // Two shifts, as one of 64 bits is undefined.
    value = value << (32 - 4 * digits) << (32 - 4 * digits);
    value = (value * 2561 >> 8 & 0x00FF00FF00FF00FF) * 6553601 >> 16;
    value = (value & 0x0000FFFF0000FFFF) * 42949672960001 >> 32;
    return digits;
  };
  if (const size_t digits = eight(text, most, number); digits < 8) return digits;
  uint64_t rest = 0;
  const size_t more = eight(text + 8, most - 8, rest);
  number = number * kPowersOfTen[more] + rest;
  return 8 + more;
}

// These two read most numbers of a padded text, quickly. They leave the others to ParseNumber.
[[gnu::always_inline]] inline bool ReadPlainInt(std::string_view text, int64_t& value) {
  const size_t sign = !text.empty() && text[0] == '-' ? 1 : 0;
  uint64_t number = 0;
  const size_t digits = ReadDigits(text.data() + sign, number, text.size() - sign);
  value = static_cast<int64_t>(sign != 0 ? -number : number);
  return digits != 0 && sign + digits == text.size();
}

[[gnu::always_inline]] inline bool ReadPlainDouble(std::string_view text, double& value) {
  const size_t sign = !text.empty() && text[0] == '-' ? 1 : 0;
  text.remove_prefix(sign);
  uint64_t whole = 0;
  const size_t digits = ReadDigits(text.data(), whole, text.size());
  if (digits == 0 || text.size() > kMostQuickDigits) return false;
  value = static_cast<double>(static_cast<int64_t>(whole));
  if (digits < text.size()) {
    uint64_t fraction = 0;
    const size_t places = text.size() - digits - 1;
    if (text[digits] != '.' || ReadDigits(text.data() + digits + 1, fraction, places) != places) return false;
    // With at most 15 digits both sides of the division are exact, so it rounds correctly.
    const int64_t scale = kPowersOfTen[places];
    value = static_cast<double>(static_cast<int64_t>(whole * scale + fraction)) / static_cast<double>(scale);
  }
  value = std::bit_cast<double>(std::bit_cast<uint64_t>(value) | uint64_t{sign} << 63);
  return true;
}

inline std::string_view WithoutSpaces(std::string_view text) {
  while (!text.empty() && absl::ascii_isspace(text.front())) text.remove_prefix(1);
  while (!text.empty() && absl::ascii_isspace(text.back())) text.remove_suffix(1);
  return text;
}

// The int64_t or double that the whole of `text` spells, perhaps after a plus sign.
template <typename Number>
std::optional<Number> ParseNumber(std::string_view text) {
  if (text.size() > 1 && text[0] == '+' && text[1] != '-') text.remove_prefix(1);
  Number number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

}  // namespace trident
