// Runs one step over given rows, for comparing it with a model.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "tests/trident/model.h"

namespace trident::testing {

// A line for each row. Lines are equal only if the values are equal in type, and doubles in sign too.
std::vector<std::string> Lines(const model::Rows& rows);

// The lines of what `step` makes of the rows on one thread, or its failure alone.
std::vector<std::string> Outcome(const Schema& schema, const model::Rows& rows,
                                 const std::function<Stream(const Stream&)>& step, size_t chunk_rows = 100);

inline bool Failed(const std::vector<std::string>& outcome) { return !outcome.empty() && !outcome[0].starts_with('|'); }

}  // namespace trident::testing
