// Tells a queue that is full for now from a limit that no retry would pass. Both are RESOURCE_EXHAUSTED.
#pragma once

#include "absl/status/status.h"

namespace trident {

// The name of the status's payload.
inline constexpr const char* kQueueFullMark = "drpc/queue-full";

absl::Status QueueFull(absl::string_view message);
bool IsQueueFull(const absl::Status& status);

}  // namespace trident
