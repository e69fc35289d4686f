// Highway code that several files compile for each instruction set; hence the guard that toggles.
#if defined(TRIDENT_DATA_BITS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TRIDENT_DATA_BITS_INL_H
#undef TRIDENT_DATA_BITS_INL_H
#else
#define TRIDENT_DATA_BITS_INL_H
#endif

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace trident::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <typename Tag>
HWY_INLINE uint64_t BitsOf(Tag tag, hn::Mask<Tag> mask) {
  uint64_t bits = 0;
  hn::StoreMaskBits(tag, mask, reinterpret_cast<uint8_t*>(&bits));
  return bits;
}

// Writes `first` plus the place of each set bit, and returns the end. It may write 64 bytes more.
HWY_INLINE uint32_t* WritePlaces(uint64_t bits, uint32_t first, uint32_t* out) {
  const hn::CappedTag<uint32_t, 16> tag;
  auto places = hn::Iota(tag, first);
  for (; bits != 0; bits >>= hn::Lanes(tag)) {
    const uint64_t own = bits & ((uint64_t{1} << hn::Lanes(tag)) - 1);
    hn::StoreU(hn::CompressBits(places, reinterpret_cast<const uint8_t*>(&own)), tag, out);
    out += hwy::PopCount(own);
    places = hn::Add(places, hn::Set(tag, hn::Lanes(tag)));
  }
  return out;
}

}  // namespace trident::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
