// Loops over the strings of a column that take many bytes at a time. Each stops at the first value that it cannot
// handle, and returns how many it has done.
#pragma once

#include <span>

#include "trident/internal/memory.h"

namespace trident {

// Handles strings.
size_t CountCharacters(std::span<const ValueView> values, int64_t* counts);

// Handles text that is all ASCII. Changes the case of the 26 letters from `first_letter` on.
size_t FlipAsciiCase(std::span<const ValueView> values, char first_letter, Arena& arena, ValueView* flipped);

}  // namespace trident
