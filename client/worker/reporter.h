// What a worker has yet to tell a server of its plans and counters.
#pragma once

#include <mutex>
#include <utility>

#include "trident/metrics.h"
#include "trident/metrics/reports.h"
#include "trident/topology.h"

namespace drpc {

// Each gain is given out once, so the figures of all the worker's servers add up. Safe to share between threads.
class Reporter {
 public:
  explicit Reporter(trident::Topology topology) : topology_(std::move(topology)) {}

  trident::Report TakeGains() {
    const std::lock_guard lock(mutex_);
    const trident::Report before = std::exchange(told_, trident::ReportOf(topology_));
    return trident::Since(before, told_);
  }

 private:
  const trident::Topology topology_;
  std::mutex mutex_;
  trident::Report told_;
};

}  // namespace drpc
