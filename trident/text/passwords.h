#pragma once

#include <string>

namespace trident {

// For showing an argument that may be a URL: stars in place of its password.
std::string WithoutPasswords(std::string text);

}  // namespace trident
