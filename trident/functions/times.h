#pragma once

#include <cstdint>
#include <optional>

#include "trident/value.h"

namespace trident {

// The epoch milliseconds of ISO 8601 text.
std::optional<int64_t> ReadIsoTime(ValueView text);

}  // namespace trident
