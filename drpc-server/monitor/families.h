// A server's figures, as Prometheus's metrics.
#pragma once

#include <prometheus/metric_family.h>

#include <vector>

#include "drpc-server/monitor/survey.h"

namespace drpc {

// No label has text that a caller chose, except the bounded names of users' counters. It may block.
std::vector<prometheus::MetricFamily> CollectFamilies(const Survey& survey);

}  // namespace drpc
