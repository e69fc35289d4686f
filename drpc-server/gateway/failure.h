// The ways in which a call fails. A status's code is its gRPC code; other doors translate its Failure.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "absl/status/status.h"

namespace drpc {

enum class Failure : uint8_t {
  kFunctionFailed,
  kNoSuchFunction,
  kDeadlinePassed,
  kOverLimit,
  kQueueFull,
  // The call was not begun.
  kShuttingDown,
  // Nor was this one: its function's deployment is not running, or it is a repeat that its function does not allow.
  kDeclined,
  kUnavailable,
  kUnauthenticated,
  kNotAllowed,
  // A read-only call reached a function that writes state.
  kWritesState,
};

// A status with the failure's code, from which Classify gives the failure back.
absl::Status Fail(Failure failure, std::string_view message);

// For any status but OK, whoever made it.
Failure Classify(const absl::Status& status);

// Whether the call was not begun, for a reason that may not hold on another server. A `call` step drops the marks
// by which these are known, so a function that has begun never fails with one.
bool MayPassElsewhere(Failure failure);

absl::Status ShuttingDown();

// "`what` is `bytes` bytes, over the limit of `limit` (`setting`)".
absl::Status OverLimit(std::string_view what, size_t bytes, size_t limit, std::string_view setting);

// `status` with a message that every door can carry: valid UTF-8, and of about 2 KB at most.
absl::Status Presentable(absl::Status status);

}  // namespace drpc
