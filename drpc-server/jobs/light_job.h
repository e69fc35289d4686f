#pragma once

#include <functional>

#include "absl/status/status.h"
#include "drpc-server/deployments/instance.h"
#include "drpc/v1/jobs.pb.h"

namespace drpc {

// Runs it in memory until it ends or is abandoned. `send` may block, and is called by one thread at a time.
absl::Status RunLightJob(const v1::LightJobRequest& request, Gateway& gateway,
                         const std::function<bool(const v1::LightJobEvent&)>& send, const Abandoned& abandoned);

}  // namespace drpc
