// What the text of one cell means.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "trident/data/digits.h"
#include "trident/internal/memory.h"
#include "trident/table.h"

namespace trident::files {

// Whether cells must be converted to have this type.
inline bool IsConverted(Type type) { return type != Type::kString && type != Type::kAny; }
// The int, double or bool that a text spells, or null if it is blank. Empty if it is neither.
std::optional<ValueView> Convert(std::string_view text, Type type, bool decimal_comma);
// Why `value` does not suit the field.
std::string Misfit(const Field& field, ValueView value);

// Whether a spreadsheet might run the text as a formula, once any apostrophes before it are dropped. Such a text is
// written with one more apostrophe, and read with one fewer.
bool NeedsGuard(std::string_view text);

// What is between the quotes of a cell that starts with one. Empty if the cell goes on after its closing quote.
std::optional<std::string_view> Unquote(std::string_view cell, bool crlf, Arena& arena);

}  // namespace trident::files
