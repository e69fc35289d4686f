// Work on the texts that are too long to lie in a Key, with no branch to mispredict.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "trident/data/keys.h"

namespace trident {

// Of a stored key. A short one stands in for its own text, as an address that is not mapped would cost a page walk.
// GCC drops a call that only prefetches, unless it is inlined first.
[[gnu::always_inline]] inline void PrefetchText(const Key& key) {
  const uint64_t if_long = -(key.high >> 63);
  const uint64_t start = (key.low & if_long) | (std::bit_cast<uint64_t>(&key) & ~if_long);
  __builtin_prefetch(std::bit_cast<const char*>(start));
  __builtin_prefetch(std::bit_cast<const char*>(start + ((key.long_size() - 1) & if_long)));
}

// Most have 16 to 48 bytes, and three blocks of 16, which may overlap, cover any of those.
class MediumText {
 public:
  static constexpr size_t kShortest = 16;
  static constexpr size_t kLongest = 48;
  using Seeds = std::array<uint64_t, 6>;

  MediumText(const char* text, size_t size)
      : blocks_{At(text), At(text + (size - kShortest) / 2), At(text + size - kShortest)} {}

  // Of texts of one size.
  bool operator==(const MediumText& other) const {
    const Block differs =
        (blocks_[0] ^ other.blocks_[0]) | (blocks_[1] ^ other.blocks_[1]) | (blocks_[2] ^ other.blocks_[2]);
    return (differs[0] | differs[1]) == 0;
  }

  uint64_t Hash(const Seeds& seeds) const {
    const auto mix = [&](size_t block) {
      const auto product =
          static_cast<__uint128_t>(blocks_[block][0] ^ seeds[2 * block]) * (blocks_[block][1] ^ seeds[2 * block + 1]);
      return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
    };
    return mix(0) + mix(1) + mix(2);
  }

 private:
  using Block [[gnu::vector_size(16)]] = uint64_t;

  static Block At(const char* bytes) {
    Block block;
    std::memcpy(&block, bytes, sizeof block);
    return block;
  }

  Block blocks_[3];
};

}  // namespace trident
