// Large blocks of memory, mapped in huge pages: one fault and one TLB entry for 2 MiB, and growth without a copy.
// A fresh page costs about as much as the work that then fills it, so freed ones are kept for the next block of any
// size. Those that nobody has wanted for a second go back to the system. Safe from any thread.
#pragma once

#include <cstddef>

namespace trident {

inline constexpr size_t kHugePage = size_t{2} << 20;

// As realloc, for a block that grows. `memory` is null if `old_bytes` is 0.
void* GrowPages(void* memory, size_t old_bytes, size_t new_bytes);
void FreePages(void* memory, size_t bytes);

}  // namespace trident
