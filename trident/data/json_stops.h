#pragma once

#include <cstdint>

namespace trident {

// Of eight bytes, the top bit of those that a JSON string cannot hold as they are: quotes, backslashes and control
// characters. Only the lowest bit that is set can be trusted.
inline uint64_t JsonStops(uint64_t word) {
  constexpr uint64_t kOnes = 0x0101010101010101;
  return (((word ^ kOnes * '"') - kOnes) | ((word ^ kOnes * '\\') - kOnes) | (word - kOnes * ' ')) & ~word &
         kOnes * 0x80;
}

}  // namespace trident
