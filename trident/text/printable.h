#pragma once

#include <string>
#include <string_view>

#include "trident/text.h"

namespace trident {

// For where only UTF-8 will do, as in a Protobuf string: `text` itself, or else quoted.
inline std::string Printable(std::string_view text) { return IsUtf8(text) ? std::string(text) : Quote(text); }

}  // namespace trident
