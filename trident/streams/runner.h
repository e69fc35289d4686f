#pragma once

#include <memory>

#include "trident/execution/run_pool.h"
#include "trident/streams/stream_plan.h"

namespace trident {

// `topology` owns the plan and the host.
std::unique_ptr<StreamRunner> NewStreamRunner(std::shared_ptr<const void> topology, const StreamPlan& plan,
                                              const Host& host, RunnerOptions options);

// Throws Error if the streams' stored positions would be misread, or lost so that rows count twice.
void CheckPositions(std::span<const std::unique_ptr<StreamPlan>> plans, const Host& host);

}  // namespace trident
