#pragma once

#include <cstddef>
#include <cstdint>

namespace trident {

// Hashes pairs of words into the upper halves of `hashes`, with a seed drawn once for the process. Each array has 64
// bytes to spare.
void HashWords(const uint64_t* low, const uint64_t* high, size_t count, uint64_t* hashes);

}  // namespace trident
