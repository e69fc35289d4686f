#include "trident/functions/select.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "trident/functions/select.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "trident/data/bits-inl.h"

HWY_BEFORE_NAMESPACE();
namespace trident::HWY_NAMESPACE {

template <typename T>
HWY_INLINE size_t SelectAny(const T* values, size_t rows, T bar, uint8_t accepted, uint32_t* kept) {
  const hn::CappedTag<T, 8> tag;
  const auto bars = hn::Set(tag, bar);
  const auto all_if = [accepted](uint8_t outcome) { return (accepted & outcome) != 0 ? ~uint64_t{0} : 0; };
  uint32_t* next = kept;
  for (size_t first = 0; first < rows; first += 64) {
    const size_t count = std::min<size_t>(rows - first, 64);
    uint64_t less = 0;
    uint64_t equal = 0;
    for (size_t i = 0; i < count; i += hn::Lanes(tag)) {
      const auto block = hn::LoadU(tag, values + first + i);
      less |= BitsOf(tag, hn::Lt(block, bars)) << i;
      equal |= BitsOf(tag, hn::Eq(block, bars)) << i;
    }
    const uint64_t bits = (less & all_if(kLess)) | (equal & all_if(kEqual)) | (~(less | equal) & all_if(kGreater));
    next = WritePlaces(bits & ~uint64_t{0} >> (64 - count), first, next);
  }
  return next - kept;
}

size_t SelectInts(const int64_t* values, size_t rows, int64_t bar, uint8_t accepted, uint32_t* kept) {
  return SelectAny(values, rows, bar, accepted, kept);
}

size_t SelectDoubles(const double* values, size_t rows, double bar, uint8_t accepted, uint32_t* kept) {
  return SelectAny(values, rows, bar, accepted, kept);
}

}  // namespace trident::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace trident {

HWY_EXPORT(SelectInts);
HWY_EXPORT(SelectDoubles);

size_t SelectNumbers(const int64_t* values, size_t rows, int64_t bar, uint8_t accepted, uint32_t* kept) {
  return HWY_DYNAMIC_DISPATCH(SelectInts)(values, rows, bar, accepted, kept);
}

size_t SelectNumbers(const double* values, size_t rows, double bar, uint8_t accepted, uint32_t* kept) {
  return HWY_DYNAMIC_DISPATCH(SelectDoubles)(values, rows, bar, accepted, kept);
}

}  // namespace trident
#endif
