// Writes values as JSON.
#pragma once

#include <string>
#include <vector>

#include "trident/column.h"
#include "trident/internal/memory.h"

namespace trident {

// Appends each row, followed by a comma: as an array, or as an object if there are `names`. Stops early once `out` is
// longer than `limit`.
void WriteJsonRows(const Chunk& rows, const std::vector<std::string>* names, size_t limit, Buffer<char>& out);

}  // namespace trident
