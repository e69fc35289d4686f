// Tells a queue that is full for now from a limit that no retry would pass. Both are RESOURCE_EXHAUSTED.
#pragma once

#include "absl/status/status.h"
#include "trident/error.h"

namespace trident {

// The name of the status's payload.
inline constexpr const char* kQueueFullMark = "drpc/queue-full";

absl::Status QueueFull(absl::string_view message);
bool IsQueueFull(const absl::Status& status);

// CurrentFailure makes a marked status of it. A plain Error has no mark, so a function that has begun fails with none.
class QueueFullError : public Error {
 public:
  explicit QueueFullError(const std::string& message) : Error(absl::StatusCode::kResourceExhausted, message) {}
};

}  // namespace trident
