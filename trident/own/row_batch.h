#pragma once

#include <memory>
#include <string>
#include <vector>

#include "trident/source.h"

namespace trident {

// A batch of rows that a user's code has made. Those that do not fit the schema are its bad rows, from `place`. Its
// range is the number of all its rows.
std::unique_ptr<SourceBatch> BatchOfRows(const std::vector<Row>& rows, const Schema& schema, const std::string& place,
                                         std::string position);

// Throws Error if a string in it, at any depth, is not UTF-8.
void CheckText(ValueView value);

}  // namespace trident
