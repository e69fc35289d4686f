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
constexpr std::chrono::milliseconds kRest(5);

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
  const size_t computing = posted_then > taken_ ? CountComputing(lock) : 0;
  watching_ = false;
  surplus_ = computing - std::min(computing, eager_);
  size_t recruits = 0;
  if (posted_then <= taken_ || active_ < eager_) {
    recruits = Staff();
  } else if (computing >= eager_ || active_ == most_) {
    Watch(kRest);
  } else {
    // At most doubling keeps a burst of quick tasks from waking every thread.
    recruits = Recruit(std::min({posted_then - taken_, active_, most_ - active_}));
  }
  lock.unlock();
  Notify(recruits);
}

size_t Pool::CountComputing(std::unique_lock<std::mutex>& lock) const {
  const Deadline now = Clock::now();
  const size_t waking = waking_;
  std::vector<pid_t> recent;
  for (const Member& member : members_) {
    if (member.long_from > now) recent.push_back(member.id);
  }
  lock.unlock();
  const size_t runnable = std::ranges::count_if(recent, IsRunnable);
  lock.lock();
  return waking + runnable;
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
      ++taken_;
      if (eager_ < most_) member.long_from = Clock::now() + kLongTask;
      const size_t recruits = Staff();
      lock.unlock();
      Notify(recruits);
      task();
      task = nullptr;
      lock.lock();
      if (surplus_ != 0 && active_ > eager_) break;
    }
    member.long_from = {};
    if (surplus_ != 0) --surplus_;
    --active_;
    if (idle()) drained_.notify_all();
  }
}

}  // namespace trident
