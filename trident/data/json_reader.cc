#include <simdjson.h>

#include "trident/text.h"

namespace trident {

bool IsUtf8(std::string_view text) { return simdjson::validate_utf8(text.data(), text.size()); }

}  // namespace trident
