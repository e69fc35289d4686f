#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace trident::files {

// The same for names that a header may spell either way: "First Name" is first_name.
std::string Loosely(std::string_view name);

// In the order of FileFormat.
std::vector<std::string> FormatNames();

}  // namespace trident::files
