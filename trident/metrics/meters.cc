#include "trident/metrics/meters.h"

#include <array>
#include <atomic>

#include "trident/api/blueprint.h"
#include "trident/metrics/reports.h"
#include "trident/text/message.h"

namespace trident {

// Threads that count every row would otherwise all write one cache line.
struct Counter::Cells {
  struct alignas(64) Cell {
    std::atomic<uint64_t> value = 0;
  };

  std::array<Cell, 16> cells;
};

Counter::Counter(const Topology& topology, std::string_view name)
    : Counter(Blueprint::Of(topology)->meters->CounterNamed(name)) {}

void Counter::Add(uint64_t amount) const {
  static std::atomic<size_t> threads = 0;
  static thread_local const size_t thread = threads++;
  cells_->cells[thread % cells_->cells.size()].value.fetch_add(amount, std::memory_order_relaxed);
}

uint64_t Counter::value() const {
  uint64_t sum = 0;
  for (const Cells::Cell& cell : cells_->cells) sum += cell.value;
  return sum;
}

std::shared_ptr<PlanMeter> Meters::Enrol(const std::shared_ptr<PlanMeter>& fresh) {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<PlanMeter>& meter = plans_[{fresh->kind(), fresh->name()}];
  if (meter == nullptr || !meter->Adopt(*fresh)) meter = fresh;
  return meter;
}

Counter Meters::CounterNamed(std::string_view name) {
  if (!IsCounterName(name)) throw Error(Cat("a counter's name is 1 to 100 bytes of UTF-8, and not ", Quote(name)));
  const std::lock_guard lock(mutex_);
  const size_t named = counters_.size() - counters_.count(Counter::kOther);
  if (named == Counter::kMostNames && !counters_.contains(name)) name = Counter::kOther;
  if (const auto found = counters_.find(name); found != counters_.end()) return found->second;
  return counters_.emplace(name, Counter(std::make_shared<Counter::Cells>())).first->second;
}

Report Meters::Read() const {
  Report report;
  const std::lock_guard lock(mutex_);
  for (const auto& [key, meter] : plans_) report.plans.push_back(meter->Read());
  for (const auto& [name, counter] : counters_) report.counters[name] = counter.value();
  return report;
}

Report ReportOf(const Topology& topology) { return Blueprint::Of(topology)->meters->Read(); }

void ShareMeters(const Topology& with, const Topology& topology) {
  Blueprint::Of(topology)->meters = Blueprint::Of(with)->meters;
}

}  // namespace trident
