// Pieces of files as the batches of a source.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "trident/connectors/files/cursor.h"

namespace trident::files {

std::unique_ptr<SourceBatch> BatchOfPieces(std::vector<Piece> pieces, std::string position, std::string range);

// All that a cursor has, in waves that fit in memory. `open` makes one at the start, for each attempt. If `read_ahead`,
// the next wave is read while this one is worked on; that is not for an input that may keep a thread waiting.
std::unique_ptr<SourceBatch> BatchOfAll(std::function<std::unique_ptr<Cursor>()> open, bool read_ahead);

// The range of such a batch.
inline constexpr const char* kAll = "all";

}  // namespace trident::files
