// Typed rows as text. No result ends with a newline.
#pragma once

#include <string>
#include <string_view>

#include "trident/table.h"

namespace drpc::command {

// Aligned columns under their names.
std::string FormatTable(const trident::Table& table);
// RFC 4180 with a header and LF line ends. Text that a spreadsheet would run as a formula gets a leading apostrophe.
std::string FormatCsv(const trident::Table& table);
// An array with an object for each row.
std::string FormatJson(const trident::Table& table);

// Escapes whatever a terminal would act on rather than show: control characters, changes of direction, invalid UTF-8.
std::string ForTerminal(std::string_view text);

}  // namespace drpc::command
