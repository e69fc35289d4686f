// Writes values as JSON.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "trident/column.h"
#include "trident/internal/memory.h"

namespace trident {

inline constexpr size_t kLongestNumber = 32;

// Writes a finite double, always with a point or an exponent, and returns its end. `out` has kLongestNumber bytes.
char* WriteJsonDouble(double number, char* out);

// Whether the text needs no escape.
bool IsPlainInJson(std::string_view text);

void WriteJson(ValueView value, Buffer<char>& out);

// Appends each row, followed by a comma: as an array, or as an object if there are `names`. Stops early once `out` is
// longer than `limit`.
void WriteJsonRows(const Chunk& rows, const std::vector<std::string>* names, size_t limit, Buffer<char>& out);

}  // namespace trident
