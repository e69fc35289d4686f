#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <random>

namespace trident {

template <size_t kCount>
std::array<uint64_t, kCount> DrawSeeds() {
  std::random_device entropy;
  std::array<uint64_t, kCount> seeds{};
  for (uint64_t& seed : seeds) seed = std::uniform_int_distribution<uint64_t>()(entropy);
  return seeds;
}

// Hashes pairs of words into the upper halves of `hashes`, with a seed drawn once for the process. Each array has 64
// bytes to spare.
void HashWords(const uint64_t* low, const uint64_t* high, size_t count, uint64_t* hashes);

}  // namespace trident
