#pragma once

#include <span>
#include <string>
#include <string_view>

namespace trident {

// `text` without the values that came from the environment, also where it has them escaped or cut short.
std::string WithoutSecrets(std::string_view text, std::span<const std::string> secrets);

}  // namespace trident
