// How work on a shared store fails for a while. These are told by their words, which last through a step's prefix and
// the way to a program's process.
#pragma once

#include <string_view>

#include "absl/status/status.h"
#include "trident/error.h"

namespace trident {

// Nothing was written, and the same work may succeed later. Both are UNAVAILABLE.
Error Outage(std::string_view cause);
Error Conflict(std::string_view cause);
// UNKNOWN.
Error InDoubt(std::string_view cause);

bool IsConflict(const absl::Status& status);
// An outage or a conflict.
bool IsUnwritten(const absl::Status& status);
// Any of the three.
bool IsStoreTrouble(const absl::Status& status);

}  // namespace trident
