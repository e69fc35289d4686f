#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "absl/time/time.h"

namespace drpc::wire {

// As admin messages spell a time: RFC 3339 in UTC, to the millisecond. Empty for none.
inline std::string TimeText(std::optional<int64_t> epoch_milliseconds) {
  if (!epoch_milliseconds) return "";
  return absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", absl::FromUnixMillis(*epoch_milliseconds), absl::UTCTimeZone());
}

}  // namespace drpc::wire
