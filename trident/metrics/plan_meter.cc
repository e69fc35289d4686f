#include "trident/metrics/plan_meter.h"

#include <sys/resource.h>

#include "trident/metrics/reports.h"

namespace trident {
namespace {

PlanReport WithRowsIn(PlanReport plan) {
  for (StepReport& step : plan.steps) {
    for (const uint32_t input : step.inputs) step.rows_in += plan.steps[input].rows_out;
  }
  return plan;
}

int64_t Preemptions() {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return usage.ru_nivcsw;
}

}  // namespace

Tally::Tally(std::shared_ptr<PlanMeter> meter) : cells_(meter->shown_as_.size()), meter_(std::move(meter)) {
  const std::lock_guard lock(meter_->mutex_);
  place_ = meter_->tallies_.insert(meter_->tallies_.end(), this);
}

Tally::~Tally() {
  const std::lock_guard lock(meter_->mutex_);
  meter_->AddUp(*this, meter_->settled_);
  meter_->tallies_.erase(place_);
}

void Tally::BeginAlone() {
  const std::lock_guard lock(meter_->mutex_);
  meter_->AddUp(*this, meter_->settled_);
  for (Cell& cell : cells_) cell.rows = cell.nanoseconds = 0;
  runs_ = 0;
  Begin(true, true);
}

void Tally::Mark() {
  if (weight_ > 1) preemptions_ = Preemptions();
  mark_ = Clock::now();
}

void Tally::Charge(size_t node) {
  const Deadline now = Clock::now();
  const std::chrono::nanoseconds passed = now - std::exchange(mark_, now);
  timed_ += passed;
  const bool preempted = weight_ > 1 && passed > kQuick && Preemptions() != preemptions_;
  Add(cells_[node].nanoseconds, (preempted ? 1 : weight_) * passed.count());
}

PlanMeter::PlanMeter(PlanReport::Kind kind, std::string name, Outline outline)
    : kind_(kind),
      name_(std::move(name)),
      shown_as_(std::move(outline.shown_as)),
      settled_{kind_, name_, 0, std::move(outline.steps)} {}

PlanReport PlanMeter::Read() const {
  const std::lock_guard lock(mutex_);
  PlanReport plan = settled_;
  for (const Tally* tally : tallies_) AddUp(*tally, plan);
  return WithRowsIn(std::move(plan));
}

PlanReport PlanMeter::Read(std::span<const Tally* const> tallies) const {
  const std::lock_guard lock(mutex_);
  PlanReport plan{kind_, name_};
  for (const StepReport& step : settled_.steps) plan.steps.push_back({step.label, step.inputs, step.stage});
  for (const Tally* tally : tallies) AddUp(*tally, plan);
  return WithRowsIn(std::move(plan));
}

bool PlanMeter::Adopt(const PlanMeter& newer) {
  const PlanReport other = newer.Read();
  const std::lock_guard lock(mutex_);
  return shown_as_ == newer.shown_as_ && AddTo(settled_, other);
}

void PlanMeter::AddUp(const Tally& tally, PlanReport& plan) const {
  plan.runs += tally.runs_;
  for (size_t node = 0; node < shown_as_.size(); ++node) {
    StepReport& step = plan.steps[shown_as_[node]];
    step.rows_out += tally.cells_[node].rows;
    step.time += std::chrono::nanoseconds(tally.cells_[node].nanoseconds);
  }
}

}  // namespace trident
