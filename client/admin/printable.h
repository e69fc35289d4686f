#pragma once

#include <string>

#include "trident/text.h"

namespace drpc {

// Protobuf cannot carry text that is not UTF-8.
inline std::string Printable(const std::string& text) { return trident::IsUtf8(text) ? text : trident::Quote(text); }

}  // namespace drpc
