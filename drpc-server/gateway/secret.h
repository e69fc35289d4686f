// Tokens and ids that must not be guessed.
#pragma once

#include <string>
#include <string_view>

namespace drpc {

// 128 random bits, in hexadecimal.
std::string NewSecret();

// Takes the same time wherever the two differ.
bool IsSameSecret(std::string_view a, std::string_view b);

}  // namespace drpc
