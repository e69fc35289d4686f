// Highway code that several files compile for each instruction set; hence the guard that toggles.
#if defined(TRIDENT_FUNCTIONS_SEPARATORS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TRIDENT_FUNCTIONS_SEPARATORS_INL_H
#undef TRIDENT_FUNCTIONS_SEPARATORS_INL_H
#else
#define TRIDENT_FUNCTIONS_SEPARATORS_INL_H
#endif

#include "trident/data/bits-inl.h"
#include "trident/functions/separators.h"

HWY_BEFORE_NAMESPACE();
namespace trident::HWY_NAMESPACE {

// Each has a bit for each of 64 bytes.
struct BlockMasks {
  uint64_t separators = 0;
  uint64_t non_ascii = 0;
  // Those bytes of a character that are not its first.
  uint64_t continuing = 0;
};

HWY_INLINE BlockMasks Classify(const Separators& separators, const uint8_t* bytes) {
  BlockMasks masks;
#if HWY_TARGET == HWY_SCALAR
  for (size_t i = 0; i < 64; ++i) {
    masks.separators |= uint64_t{separators.Has(bytes[i])} << i;
    masks.non_ascii |= uint64_t{bytes[i] >= 0x80} << i;
    masks.continuing |= uint64_t{(bytes[i] & 0xC0) == 0x80} << i;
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
    masks.continuing |= BitsOf(tag, hn::Eq(hn::And(block, hn::Set(tag, 0xC0)), hn::Set(tag, 0x80))) << i;
  }
#endif
  return masks;
}

HWY_INLINE uint64_t FirstBits(size_t count) { return count >= 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1; }

}  // namespace trident::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
