#include "trident/data/hash.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "trident/data/hash.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace trident::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Each multiplication carries low bits upwards and each shift carries them back down, so every bit of both words
// reaches the upper half.
void HashWordsWithSeeds(const uint64_t* low, const uint64_t* high, size_t count, const uint64_t* seeds,
                        uint64_t* hashes) {
  const hn::CappedTag<uint64_t, 8> tag;
  const auto first_seed = hn::Set(tag, seeds[0]);
  const auto second_seed = hn::Set(tag, seeds[1]);
  const auto secret_factor = hn::Set(tag, seeds[2] | 1);
  const auto first_factor = hn::Set(tag, 0xBF58476D1CE4E5B9);
  const auto second_factor = hn::Set(tag, 0x94D049BB133111EB);
  for (size_t i = 0; i < count; i += hn::Lanes(tag)) {
    auto hash = hn::Xor(hn::LoadU(tag, high + i), first_seed);
    hash = hn::Mul(hn::Xor(hash, hn::ShiftRight<32>(hash)), secret_factor);
    hash = hn::Add(hn::Xor(hash, hn::ShiftRight<29>(hash)), hn::Xor(hn::LoadU(tag, low + i), second_seed));
    hash = hn::Mul(hn::Xor(hash, hn::ShiftRight<30>(hash)), first_factor);
    hn::StoreU(hn::Mul(hn::Xor(hash, hn::ShiftRight<27>(hash)), second_factor), tag, hashes + i);
  }
}

}  // namespace trident::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "trident/data/dispatch.h"

namespace trident {

void HashWords(const uint64_t* low, const uint64_t* high, size_t count, uint64_t* hashes) {
  static const auto seeds = DrawSeeds<3>();
  TRIDENT_DISPATCH(HashWordsWithSeeds)(low, high, count, seeds.data(), hashes);
}

}  // namespace trident
#endif
