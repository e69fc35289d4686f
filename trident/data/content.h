// The memory that a value points to.
#pragma once

#include <cstddef>
#include <vector>

#include "trident/value.h"

namespace trident {

// The bytes that CopyContent needs: a multiple of 8.
size_t ContentBytes(ValueView value);

// Copies all that `value` points to into `memory`, which is aligned to 8.
ValueView CopyContent(ValueView value, char* memory);

// A map's items in the order of their keys, by which maps are compared and hashed.
std::vector<ValueView> SortedEntries(ValueView map);

}  // namespace trident
