// How work on a store fails. These are told by their words, which last through a step's prefix and
// the way to a program's process.
#pragma once

#include <string_view>

#include "absl/status/status.h"
#include "trident/error.h"

namespace trident {

// In a shared store: nothing was written, and the same work may succeed later. Both are UNAVAILABLE.
Error Outage(std::string_view cause);
Error Conflict(std::string_view cause);
// UNKNOWN.
Error InDoubt(std::string_view cause);

bool IsOutage(const absl::Status& status);
bool IsConflict(const absl::Status& status);
// An outage or a conflict.
bool IsUnwritten(const absl::Status& status);
// Any of the three.
bool IsStoreTrouble(const absl::Status& status);

// For what is stored in a format that this program does not know.
Error OtherFormat(std::string_view what, std::string_view stored, std::string_view known);

// An embedded store's failure is UNAVAILABLE too, but lasts until a restart.
absl::Status DiskFailure(std::string_view cause);
bool IsDiskFailure(const absl::Status& status);

}  // namespace trident
