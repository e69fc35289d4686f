#include "trident/functions/class_chain.h"

#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "trident/functions/class_chain.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "trident/functions/separators-inl.h"

HWY_BEFORE_NAMESPACE();
namespace trident::HWY_NAMESPACE {

// Gives the places that can be reached from `places` over a link whose bytes are `members`. `carry` is whether the
// block before has reached this one's first place, and becomes whether this one has reached the next.
HWY_INLINE uint64_t Follow(ClassChain::Times times, uint64_t places, uint64_t members, uint64_t& carry) {
  const uint64_t moving = places & members;
  if (times == ClassChain::Times::kAny) {
    // Adding a run of ones to a bit within it carries that bit to the run's end.
    const uint64_t sum = moving + members + carry;
    carry = (moving | (members & ~sum)) >> 63;
    return (sum ^ members) | places;
  }
  const uint64_t moved = moving << 1 | carry;
  carry = moving >> 63;
  return times == ClassChain::Times::kOnce ? moved : moved | places;
}

// `carries` has a bit for each link.
template <bool kOnlyBlock>
HWY_INLINE uint64_t PlacesReached(const ClassChain& chain, std::string_view text, size_t block, uint64_t& carries) {
  const auto* const bytes = reinterpret_cast<const uint8_t*>(text.data()) + block;
  const uint64_t inside = FirstBits(text.size() - block);
  uint64_t places = !chain.from_start ? ~uint64_t{0} : block == 0 ? 1 : 0;
  uint64_t coming = std::exchange(carries, 0);
  size_t index = 0;
  for (const ClassChain::Link& link : chain.links) {
    if (!kOnlyBlock && (places | coming) == 0) break;
    const BlockMasks masks = Classify(link.ascii, bytes);
    uint64_t members = masks.separators;
    if (link.beginning) members |= masks.non_ascii & ~masks.continuing;
    if (link.continuing) members |= masks.continuing;
    uint64_t carry = kOnlyBlock ? 0 : coming & 1;
    places = Follow(link.times, places, members & inside, carry);
    coming >>= 1;
    carries |= carry << index++;
  }
  return places;
}

bool FindChain(const ClassChain& chain, std::string_view text) {
  const uint64_t last_places = chain.to_end ? uint64_t{1} << text.size() % 64 : ~uint64_t{0};
  uint64_t carries = 0;
  if (text.size() < 64) return (PlacesReached<true>(chain, text, 0, carries) & last_places) != 0;
  size_t block = 0;
  for (; block + 64 <= text.size(); block += 64) {
    if (PlacesReached<false>(chain, text, block, carries) != 0 && !chain.to_end) return true;
    if (chain.from_start && carries == 0) return false;
  }
  return (PlacesReached<false>(chain, text, block, carries) & last_places) != 0;
}

}  // namespace trident::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "trident/data/dispatch.h"

namespace trident {

bool ClassChain::IsIn(std::string_view text) const { return TRIDENT_DISPATCH(FindChain)(*this, text); }

}  // namespace trident
#endif
