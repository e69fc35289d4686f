#pragma once

#include <string_view>

namespace trident {

// Writes a line to the spdlog logger "trident" if there is one, else to standard error.
void Log(std::string_view line);

}  // namespace trident
