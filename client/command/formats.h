// Typed rows as text. No result ends with a newline.
#pragma once

#include <string>

#include "trident/connectors/files/table_writer.h"
#include "trident/table.h"

namespace drpc::command {

// Aligned columns under their names.
std::string FormatTable(const trident::Table& table);
// As the file sink writes it.
std::string FormatCsv(const trident::Table& table);
// An array with an object for each row.
std::string FormatJson(const trident::Table& table);

using trident::files::ForTerminal;

}  // namespace drpc::command
