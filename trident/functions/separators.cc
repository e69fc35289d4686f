#include "trident/functions/separators.h"

#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include <bit>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "trident/functions/separators.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "trident/data/bits-inl.h"

namespace trident {

// Of the bytes `non_ascii` in the block at `block`, those of characters that are not letters, marks or digits.
uint64_t NonWordBytes(std::string_view text, size_t block, uint64_t non_ascii);

}  // namespace trident

HWY_BEFORE_NAMESPACE();
namespace trident::HWY_NAMESPACE {

struct BlockMasks {
  uint64_t separators = 0;
  uint64_t non_ascii = 0;
};

HWY_INLINE BlockMasks Classify(const Separators& separators, const uint8_t* bytes) {
  BlockMasks masks;
#if HWY_TARGET == HWY_SCALAR
  for (size_t i = 0; i < 64; ++i) {
    masks.separators |= uint64_t{separators.Has(bytes[i])} << i;
    masks.non_ascii |= uint64_t{bytes[i] >= 0x80} << i;
  }
#else
  alignas(16) static constexpr std::array<uint8_t, 16> kBits = {1, 2, 4, 8, 16, 32, 64, 128};
  const hn::CappedTag<uint8_t, 64> tag;
  for (size_t i = 0; i < 64; i += hn::Lanes(tag)) {
    const auto block = hn::LoadU(tag, bytes + i);
    const auto by_low =
        hn::TableLookupBytes(hn::LoadDup128(tag, separators.bitmap.data()), hn::And(block, hn::Set(tag, 15)));
    const auto by_high = hn::TableLookupBytes(hn::LoadDup128(tag, kBits.data()), hn::ShiftRight<4>(block));
    masks.separators |= BitsOf(tag, hn::Ne(hn::And(by_low, by_high), hn::Zero(tag))) << i;
    masks.non_ascii |= BitsOf(tag, hn::TestBit(block, hn::Set(tag, 0x80))) << i;
  }
#endif
  return masks;
}

size_t FindEdges(const Separators& separators, std::string_view text, uint32_t* edges) {
  uint32_t* next = edges;
  uint64_t in_piece = 0;
  for (size_t block = 0; block < text.size(); block += 64) {
    const BlockMasks masks = Classify(separators, reinterpret_cast<const uint8_t*>(text.data()) + block);
    const uint64_t inside = text.size() - block >= 64 ? ~uint64_t{0} : (uint64_t{1} << (text.size() - block)) - 1;
    uint64_t pieces = ~masks.separators & inside;
    if (const uint64_t others = masks.non_ascii & inside; others != 0) {
      if (separators.non_ascii == Separators::NonAscii::kAll) pieces &= ~others;
      if (separators.non_ascii == Separators::NonAscii::kAllButWordCharacters)
        pieces &= ~NonWordBytes(text, block, others);
    }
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

size_t Separators::FindPieces(std::string_view text, uint32_t* edges) const {
  return TRIDENT_DISPATCH(FindEdges)(*this, text, edges);
}

}  // namespace trident
#endif
