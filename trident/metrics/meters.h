// All that is counted for one topology.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>

#include "trident/metrics.h"
#include "trident/metrics/plan_meter.h"

namespace trident {

// Safe to share between threads.
class Meters {
 public:
  // Gives the meter that a newly compiled plan is to use: that of the same plan from before, or else `fresh`.
  std::shared_ptr<PlanMeter> Enrol(const std::shared_ptr<PlanMeter>& fresh);
  // As Counter's constructor.
  Counter CounterNamed(std::string_view name);

  Report Read() const;

 private:
  mutable std::mutex mutex_;  // Guards all below.
  std::map<std::pair<PlanReport::Kind, std::string>, std::shared_ptr<PlanMeter>> plans_;
  std::map<std::string, Counter, std::less<>> counters_;
};

// Makes what is compiled from `topology` count toward the report of `with`.
void ShareMeters(const Topology& with, const Topology& topology);

}  // namespace trident
