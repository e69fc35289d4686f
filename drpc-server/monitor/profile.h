#pragma once

#include <functional>

#include "drpc-server/monitor/survey.h"
#include "drpc/v1/monitor.pb.h"

namespace drpc {

// Makes the call as the admin, and waits for it. It is cancelled once `abandoned`.
v1::ProfileResponse ProfileCall(const Survey& survey, const v1::ProfileRequest& request, const Abandoned& abandoned);

}  // namespace drpc
