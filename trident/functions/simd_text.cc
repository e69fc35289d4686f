#include "trident/functions/simd_text.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "trident/functions/simd_text.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "trident/data/bits-inl.h"
#include "trident/data/column_loops.h"

HWY_BEFORE_NAMESPACE();
namespace trident::HWY_NAMESPACE {

// Taken as signed, the bytes beyond ASCII are negative, and those that continue a character are below -64.
template <typename Tag>
HWY_INLINE size_t CountBytesBelow(Tag tag, std::string_view text, int8_t bar) {
  const auto* const bytes = reinterpret_cast<const int8_t*>(text.data());
  const auto bars = hn::Set(tag, bar);
  size_t count = 0;
  size_t at = 0;
  for (; at + hn::Lanes(tag) <= text.size(); at += hn::Lanes(tag)) {
    count += hn::CountTrue(tag, hn::Lt(hn::LoadU(tag, bytes + at), bars));
  }
  const uint64_t inside = (uint64_t{1} << (text.size() - at)) - 1;
  return count + hwy::PopCount(BitsOf(tag, hn::Lt(hn::LoadU(tag, bytes + at), bars)) & inside);
}

size_t CountEach(std::span<const ValueView> values, int64_t* counts) {
  const hn::CappedTag<int8_t, 64> tag;
  size_t row = 0;
  for (; row < values.size() && values[row].type() == Type::kString; ++row) {
    FetchAhead(values, row);
    const std::string_view text = values[row].text();
    counts[row] = static_cast<int64_t>(text.size() - CountBytesBelow(tag, text, -64));
  }
  return row;
}

size_t FlipEach(std::span<const ValueView> values, char first_letter, Arena& arena, ValueView* flipped) {
  const hn::CappedTag<int8_t, 32> tag;
  const auto before = hn::Set(tag, static_cast<int8_t>(first_letter - 1));
  const auto after = hn::Set(tag, static_cast<int8_t>(first_letter + 26));
  size_t row = 0;
  for (; row < values.size() && values[row].has_text(); ++row) {
    FetchAhead(values, row);
    const std::string_view text = values[row].text();
    if (CountBytesBelow(tag, text, 0) != 0) break;
    char* const copy = arena.Allocate(text.size());
    for (size_t at = 0; at < text.size(); at += hn::Lanes(tag)) {
      const auto bytes = hn::LoadU(tag, reinterpret_cast<const int8_t*>(text.data()) + at);
      const auto letters = hn::And(hn::Gt(bytes, before), hn::Lt(bytes, after));
      hn::StoreU(hn::Xor(bytes, hn::IfThenElseZero(letters, hn::Set(tag, 0x20))), tag,
                 reinterpret_cast<int8_t*>(copy) + at);
    }
    flipped[row] = std::string_view(copy, text.size());
  }
  return row;
}

}  // namespace trident::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "trident/data/dispatch.h"

namespace trident {

size_t CountCharacters(std::span<const ValueView> values, int64_t* counts) {
  return TRIDENT_DISPATCH(CountEach)(values, counts);
}

size_t FlipAsciiCase(std::span<const ValueView> values, char first_letter, Arena& arena, ValueView* flipped) {
  return TRIDENT_DISPATCH(FlipEach)(values, first_letter, arena, flipped);
}

}  // namespace trident
#endif
