#include "trident/execution/run_pool.h"

#include "trident/execution/run.h"

namespace trident {
namespace {

constexpr size_t kMostIdleBytes = size_t{8} << 20;

// The objects of a run are not charged to its budget; this stands for them.
size_t Footprint(Run& run) { return run.budget().used() + 512 * run.program().steps.size(); }

}  // namespace

std::shared_ptr<Run> RunPool::Take() {
  {
    const std::lock_guard lock(mutex_);
    if (!idle_.empty()) {
      std::shared_ptr<Run> run = std::move(idle_.back());
      idle_.pop_back();
      idle_bytes_ -= Footprint(*run);
      return run;
    }
  }
  return std::make_shared<Run>(*this);
}

void RunPool::Give(std::shared_ptr<Run> run) {
  const std::lock_guard lock(mutex_);
  if (idle_bytes_ + Footprint(*run) > kMostIdleBytes) return;
  idle_bytes_ += Footprint(*run);
  idle_.push_back(std::move(run));
}

}  // namespace trident
