#include "trident/text/queue_full.h"

#include "absl/strings/cord.h"

namespace trident {

absl::Status QueueFull(absl::string_view message) {
  absl::Status status = absl::ResourceExhaustedError(message);
  status.SetPayload(kQueueFullMark, {});
  return status;
}

bool IsQueueFull(const absl::Status& status) { return status.GetPayload(kQueueFullMark).has_value(); }

}  // namespace trident
