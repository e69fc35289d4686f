#include "trident/functions/separators.h"

#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include <bit>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "trident/functions/separators.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "trident/functions/separators-inl.h"

namespace trident {

// Of the bytes `non_ascii` in the block at `block`, those of characters that are not letters, marks or digits.
uint64_t NonWordBytes(std::string_view text, size_t block, uint64_t non_ascii);

}  // namespace trident

HWY_BEFORE_NAMESPACE();
namespace trident::HWY_NAMESPACE {

// A bit for each byte of the block at `block` that is a separator's.
HWY_INLINE uint64_t SeparatorsAt(const Separators& separators, std::string_view text, size_t block) {
  const BlockMasks masks = Classify(separators, reinterpret_cast<const uint8_t*>(text.data()) + block);
  const uint64_t inside = FirstBits(text.size() - block);
  uint64_t found = masks.separators;
  if (const uint64_t others = masks.non_ascii & inside; others != 0) {
    if (separators.non_ascii == Separators::NonAscii::kAll) found |= others;
    if (separators.non_ascii == Separators::NonAscii::kAllButWordCharacters) found |= NonWordBytes(text, block, others);
  }
  return found & inside;
}

uint64_t FindFirstSeparators(const Separators& separators, std::string_view text) {
  return SeparatorsAt(separators, text, 0);
}

size_t FindEdges(const Separators& separators, std::string_view text, uint32_t* edges) {
  uint32_t* next = edges;
  uint64_t in_piece = 0;
  for (size_t block = 0; block < text.size(); block += 64) {
    const uint64_t pieces = ~SeparatorsAt(separators, text, block) & FirstBits(text.size() - block);
    next = WritePlaces(pieces ^ (pieces << 1 | in_piece), block, next);
    in_piece = pieces >> 63;
  }
  *next = text.size();
  return (next - edges + 1) / 2;
}

}  // namespace trident::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "trident/data/dispatch.h"

namespace trident {
namespace {

// Steps over the character at `at`.
bool NextIsWordCharacter(std::string_view text, size_t& at) {
  UChar32 character = 0;
  U8_NEXT(text.data(), at, text.size(), character);
  return character >= 0 && (U_GET_GC_MASK(character) & (U_GC_L_MASK | U_GC_M_MASK | U_GC_ND_MASK)) != 0;
}

}  // namespace

uint64_t NonWordBytes(std::string_view text, size_t block, uint64_t non_ascii) {
  uint64_t found = 0;
  while (non_ascii != 0) {
    const size_t first = block + std::countr_zero(non_ascii);
    size_t end = first;
    // Only the block's first character can have begun in the block before.
    while (first == block && end > 0 && first - end < 3 && U8_IS_TRAIL(text[end])) --end;
    const bool word = NextIsWordCharacter(text, end);
    const uint64_t bytes = ((uint64_t{1} << (std::max(end, first + 1) - first)) - 1) << (first - block);
    if (!word) found |= bytes;
    non_ascii &= ~bytes;
  }
  return found;
}

size_t Separators::Next(std::string_view text, size_t from) const {
  for (; from < text.size(); ++from) {
    const auto byte = static_cast<uint8_t>(text[from]);
    if (Has(byte)) break;
    if (byte < 0xC0 || non_ascii == NonAscii::kNone) continue;
    if (size_t end = from; non_ascii == NonAscii::kAll || !NextIsWordCharacter(text, end)) break;
  }
  return std::min(from, text.size());
}

uint64_t Separators::Among(std::string_view text) const { return TRIDENT_DISPATCH(FindFirstSeparators)(*this, text); }

size_t Separators::FindPieces(std::string_view text, uint32_t* edges) const {
  return TRIDENT_DISPATCH(FindEdges)(*this, text, edges);
}

}  // namespace trident
#endif
