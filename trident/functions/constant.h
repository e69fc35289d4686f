#pragma once

#include <vector>

#include "trident/internal/kernel.h"

namespace trident {

// Appends `rows` copies of `value`.
void Fill(ColumnBuilder& column, size_t rows, ValueView value);

// Gives every row these values, in columns of these types.
BoundFunction Constants(Row values, std::vector<Type> types);

}  // namespace trident
