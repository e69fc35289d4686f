#include "trident/execution/pool.h"

#include <algorithm>
#include <system_error>

namespace trident {

Pool::~Pool() {
  {
    const std::lock_guard lock(mutex_);
    stopped_ = true;
  }
  work_.notify_all();
  for (std::thread& thread : threads_) thread.join();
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
  const bool busy = active_ != 0;
  drained_.wait(lock, [this] { return active_ == 0; });
  return busy;
}

size_t Pool::Staff() {
  if (tasks_.empty() || waking_ != 0) return 0;
  if (active_ < eager_) return Recruit(1);
  if (active_ < most_ && !watching_) {
    watching_ = true;
    timers_.At(Clock::now() + std::chrono::milliseconds(1),
               [this, posted = taken_ + tasks_.size()] { RelieveStall(posted); });
  }
  return 0;
}

size_t Pool::Recruit(size_t count) {
  try {
    while (threads_.size() < active_ + count) threads_.emplace_back([this] { Serve(); });
  } catch (const std::system_error&) {
    // The system has no more threads to give, so those that the pool has do the work.
    if (threads_.empty()) throw;
    count = threads_.size() - active_;
  }
  active_ += count;
  waking_ += count;
  return count;
}

void Pool::Notify(size_t count) {
  for (; count > 0; --count) work_.notify_one();
}

void Pool::RelieveStall(uint64_t posted_then) {
  std::unique_lock lock(mutex_);
  watching_ = false;
  const size_t stalled = posted_then > taken_ ? posted_then - taken_ : 0;
  // At most doubling keeps a burst of quick tasks from waking every thread.
  const size_t recruits = stalled == 0 ? Staff() : Recruit(std::min({stalled, active_, most_ - active_}));
  lock.unlock();
  Notify(recruits);
}

void Pool::Serve() {
  std::unique_lock lock(mutex_);
  while (true) {
    work_.wait(lock, [this] { return waking_ != 0 || stopped_; });
    if (waking_ == 0) return;
    --waking_;
    while (!tasks_.empty()) {
      Engine::Task task = std::move(tasks_.front());
      tasks_.pop_front();
      ++taken_;
      const size_t recruits = Staff();
      lock.unlock();
      Notify(recruits);
      task();
      task = nullptr;
      lock.lock();
    }
    if (--active_ == 0) drained_.notify_all();
  }
}

}  // namespace trident
