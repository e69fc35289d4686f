#pragma once

#include "drpc-server/http/route.h"
#include "drpc-server/monitor/survey.h"

namespace drpc::http {

// /metrics.
Route MetricsRoute(const Survey& survey);

}  // namespace drpc::http
