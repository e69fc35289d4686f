// The rows and time of one plan, over all its runs.
#pragma once

#include <list>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "trident/metrics.h"
#include "trident/metrics/tally.h"
#include "trident/plan/outline.h"

namespace trident {

// Safe to share between threads. Its tallies keep it alive.
class PlanMeter {
 public:
  PlanMeter(PlanReport::Kind kind, std::string name, Outline outline);

  PlanReport::Kind kind() const { return kind_; }
  const std::string& name() const { return name_; }

  PlanReport Read() const;
  // What just these hold.
  PlanReport Read(std::span<const Tally* const> tallies) const;

  // Whether it can count for the plan of `newer` too, whose labels it then takes.
  bool Adopt(const PlanMeter& newer);

 private:
  friend class Tally;

  // All but `rows_in`.
  void AddUp(const Tally& tally, PlanReport& plan) const;

  const PlanReport::Kind kind_;
  const std::string name_;
  const std::vector<uint32_t> shown_as_;

  mutable std::mutex mutex_;  // Guards all below.
  // What tallies have handed over.
  PlanReport settled_;
  std::list<const Tally*> tallies_;
};

}  // namespace trident
