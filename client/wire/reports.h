// Reports of rows and time, to and from monitor.proto.
#pragma once

#include <string>

#include "drpc/v1/monitor.pb.h"
#include "trident/metrics.h"

namespace drpc::wire {

v1::Plan ToProto(const trident::PlanReport& plan);
v1::Report ToProto(const trident::Report& report, const std::string& deployment = "");

// A plan that is malformed has no steps.
trident::PlanReport FromProto(const v1::Plan& plan);
trident::Report FromProto(const v1::Report& report);

}  // namespace drpc::wire
