// Finds the pieces of a text between single characters of a class, 64 bytes at a time.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace trident {

struct Separators {
  enum class NonAscii : uint8_t { kNone, kAll, kAllButWordCharacters };

  void Add(uint8_t ascii) { bitmap[ascii & 15] |= 1 << (ascii >> 4); }
  bool Has(uint8_t byte) const { return (bitmap[byte & 15] >> (byte >> 4) & 1) != 0; }

  // Where the first separator from `from` on starts, or the text's end.
  size_t Next(std::string_view text, size_t from) const;

  // A bit for each of the first 64 bytes of a padded text that is a separator's.
  uint64_t Among(std::string_view text) const;

  // Writes where each piece starts and then where it ends, and returns the number of pieces. `text` is padded, and
  // `edges` has room for 64 more than that.
  size_t FindPieces(std::string_view text, uint32_t* edges) const;

  // For an ASCII character's low 4 bits, a bit for each value of its high 3.
  alignas(16) std::array<uint8_t, 16> bitmap{};
  NonAscii non_ascii = NonAscii::kNone;
};

}  // namespace trident
