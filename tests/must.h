#pragma once

#include <utility>

#include "absl/status/statusor.h"
#include "trident/error.h"

namespace trident::testing {

// Throws Error for a failure, which ends the test with its text.
template <typename T>
T Must(absl::StatusOr<T> result) {
  if (!result.ok()) throw Error(result.status());
  return *std::move(result);
}

}  // namespace trident::testing
