#include "trident/execution/pool.h"

#include <unistd.h>

#include <algorithm>
#include <system_error>
#include <utility>
#include <vector>

#include "trident/execution/threads.h"

namespace trident {
namespace {

constexpr std::chrono::milliseconds kStall(1);
// After a look that found no thread to add.
constexpr std::chrono::milliseconds kRest(10);
// The processor time after which a task holds up no other. By the wall clock, each added thread would make more long.
constexpr std::chrono::milliseconds kLongTask(50);
// If no task ends for this long, they may all be endless, and finding that out for each in turn would take seconds.
constexpr std::chrono::milliseconds kStuck(500);

}  // namespace

Pool::~Pool() {
  {
    const std::lock_guard lock(mutex_);
    stopped_ = true;
  }
  work_.notify_all();
  for (Member& member : members_) member.thread.join();
}

void Pool::Post(Engine::Task task) {
  std::unique_lock lock(mutex_);
  tasks_.push_back(std::move(task));
  const size_t recruits = Staff();
  lock.unlock();
  Notify(recruits);
}

bool Pool::Drain() {
  std::unique_lock lock(mutex_);
  const bool busy = !idle();
  drained_.wait(lock, [this] { return idle(); });
  return busy;
}

size_t Pool::Staff() {
  if (tasks_.empty() || waking_ != 0) return 0;
  if (active_ < eager_) return Recruit(1);
  if (eager_ < most_) Watch(kStall);
  return 0;
}

size_t Pool::Recruit(size_t count) {
  try {
    while (members_.size() < active_ + count) {
      Member& member = members_.emplace_back();
      member.thread = std::thread([this, &member] { Serve(member); });
    }
  } catch (const std::system_error&) {
    // The system has no thread to give for now, so those that the pool has do the work.
    members_.pop_back();
    count = members_.size() - active_;
    Watch(kRest);
  }
  if (active_ == 0 && eager_ < most_) progressed_ = Clock::now();
  active_ += count;
  waking_ += count;
  return count;
}

void Pool::Notify(size_t count) {
  for (; count > 0; --count) work_.notify_one();
}

void Pool::Watch(std::chrono::milliseconds wait) {
  if (std::exchange(watching_, true)) return;
  timers_.At(Clock::now() + wait, [this, posted = taken_ + tasks_.size()] { RelieveStall(posted); });
}

void Pool::RelieveStall(uint64_t posted_then) {
  std::unique_lock lock(mutex_);
  const Census census = posted_then > taken_ ? TakeCensus(lock) : Census();
  watching_ = false;
  surplus_ = census.computing - std::min(census.computing, eager_);
  size_t recruits = 0;
  if (posted_then <= taken_ || active_ < eager_) {
    recruits = Staff();
  } else if (const size_t more = std::min({Shortfall(census), posted_then - taken_, most_ - active_}); more != 0) {
    recruits = Recruit(more);
  } else {
    Watch(kRest);
  }
  lock.unlock();
  Notify(recruits);
}

Pool::Census Pool::TakeCensus(std::unique_lock<std::mutex>& lock) {
  Census census{.computing = waking_};
  std::vector<std::pair<Member*, uint64_t>> busy;
  for (Member& member : members_) {
    if (member.task != 0) busy.emplace_back(&member, member.task);
  }
  lock.unlock();
  for (const auto& [member, task] : busy) {
    const std::chrono::nanoseconds used = CpuTimeOf(member->thread);
    if (std::exchange(member->seen_task, task) != task) member->seen_at = used;
    if (!IsRunnable(member->id)) {
      ++census.blocked;
    } else if (used - member->seen_at < kLongTask) {
      ++census.computing;
    }
  }
  lock.lock();
  return census;
}

// At most doubling keeps a burst of quick tasks from waking every thread.
size_t Pool::Shortfall(Census census) const {
  if (Clock::now() - progressed_ > kStuck) return active_;
  return census.computing >= eager_ ? 0 : std::max(census.blocked, eager_ - census.computing);
}

void Pool::Serve(Member& member) {
  std::unique_lock lock(mutex_);
  member.id = gettid();
  while (true) {
    work_.wait(lock, [this] { return waking_ != 0 || stopped_; });
    if (waking_ == 0) return;
    --waking_;
    while (!tasks_.empty()) {
      Engine::Task task = std::move(tasks_.front());
      tasks_.pop_front();
      member.task = ++taken_;
      const size_t recruits = Staff();
      lock.unlock();
      Notify(recruits);
      task();
      task = nullptr;
      lock.lock();
      if (eager_ < most_) progressed_ = Clock::now();
      if (surplus_ != 0 && active_ > eager_) break;
    }
    member.task = 0;
    if (surplus_ != 0) --surplus_;
    --active_;
    if (idle()) drained_.notify_all();
  }
}

}  // namespace trident
