#include "trident/functions/select.h"

#include <algorithm>

#include "trident/data/column_loops.h"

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
      FetchBeyond(values + first + i);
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

size_t SelectEqualInts(const int64_t* a, const int64_t* b, size_t rows, uint32_t* kept) {
  const hn::CappedTag<int64_t, 8> tag;
  uint32_t* next = kept;
  for (size_t first = 0; first < rows; first += 64) {
    const size_t count = std::min<size_t>(rows - first, 64);
    uint64_t equal = 0;
    for (size_t i = 0; i < count; i += hn::Lanes(tag)) {
      equal |= BitsOf(tag, hn::Eq(hn::LoadU(tag, a + first + i), hn::LoadU(tag, b + first + i))) << i;
    }
    next = WritePlaces(equal & ~uint64_t{0} >> (64 - count), first, next);
  }
  return next - kept;
}

// A number's view is its type and then its bits. Returns whether all have the first one's type.
bool CopyNumbers(const ValueView* values, size_t rows, uint64_t* words) {
  const hn::CappedTag<uint64_t, 8> tag;
  const Type type = values[0].type();
  const auto wanted = hn::Set(tag, static_cast<uint64_t>(type));
  auto differences = hn::Zero(tag);
  size_t row = 0;
  for (; row + hn::Lanes(tag) <= rows; row += hn::Lanes(tag)) {
    hn::Vec<decltype(tag)> types;
    hn::Vec<decltype(tag)> bits;
    FetchBeyond(values + row);
    FetchBeyond(values + row + hn::Lanes(tag) / 2);
    hn::LoadInterleaved2(tag, reinterpret_cast<const uint64_t*>(values + row), types, bits);
    differences = hn::Or(differences, hn::Xor(types, wanted));
    hn::StoreU(bits, tag, words + row);
  }
  for (; row < rows && values[row].type() == type; ++row) words[row] = values[row].as_int();
  return row == rows && hn::AllTrue(tag, hn::Eq(differences, hn::Zero(tag)));
}

template <typename T>
HWY_INLINE void CountUpAny(T first, size_t count, T* numbers) {
  const hn::CappedTag<T, 64 / sizeof(T)> tag;
  auto next = hn::Iota(tag, first);
  for (size_t i = 0; i < count; i += hn::Lanes(tag)) {
    hn::StoreU(next, tag, numbers + i);
    next = hn::Add(next, hn::Set(tag, hn::Lanes(tag)));
  }
}

void CountUpRows(size_t count, uint32_t* numbers) { CountUpAny(0U, count, numbers); }
void CountUpInts(int64_t first, size_t count, int64_t* numbers) { CountUpAny(first, count, numbers); }

}  // namespace trident::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "trident/data/dispatch.h"

namespace trident {

size_t SelectNumbers(const int64_t* values, size_t rows, int64_t bar, uint8_t accepted, uint32_t* kept) {
  return TRIDENT_DISPATCH(SelectInts)(values, rows, bar, accepted, kept);
}

size_t SelectNumbers(const double* values, size_t rows, double bar, uint8_t accepted, uint32_t* kept) {
  return TRIDENT_DISPATCH(SelectDoubles)(values, rows, bar, accepted, kept);
}

size_t SelectEqual(const int64_t* a, const int64_t* b, size_t rows, uint32_t* kept) {
  return TRIDENT_DISPATCH(SelectEqualInts)(a, b, rows, kept);
}

Column Untagger::operator()(const Column& column, size_t rows) {
  if (column.is_numbers() || rows == 0 || !column.views()[0].is_number()) return column;
  words_.resize(std::max(words_.size(), rows + 8));
  if (!TRIDENT_DISPATCH(CopyNumbers)(column.views(), rows, words_.data())) return column;
  return {column.views()[0].type(), words_.data()};
}

void SelectAll(size_t rows, uint32_t* kept) { TRIDENT_DISPATCH(CountUpRows)(rows, kept); }

void CountUp(int64_t first, size_t count, int64_t* numbers) { TRIDENT_DISPATCH(CountUpInts)(first, count, numbers); }

}  // namespace trident
#endif
