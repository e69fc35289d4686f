// Deadlines as gRPC and the wire take them.
#pragma once

#include <grpc/support/time.h>

#include <algorithm>
#include <chrono>
#include <cstdint>

#include "trident/call.h"

namespace drpc::wire {

// On gRPC's monotonic clock.
inline gpr_timespec ToTimespec(trident::Deadline deadline) {
  if (deadline == trident::kNoDeadline) return gpr_inf_future(GPR_CLOCK_MONOTONIC);
  const std::chrono::nanoseconds left = deadline - trident::Clock::now();
  return gpr_time_add(gpr_now(GPR_CLOCK_MONOTONIC), gpr_time_from_nanos(left.count(), GPR_TIMESPAN));
}

// At least 1, as 0 stands for none.
inline uint64_t TimeoutUs(trident::Deadline deadline, trident::Deadline now) {
  return std::max<int64_t>(std::chrono::ceil<std::chrono::microseconds>(deadline - now).count(), 1);
}

}  // namespace drpc::wire
