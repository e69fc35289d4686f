#include "trident/execution/timers.h"

#include "trident/execution/threads.h"

namespace trident {

Engine::Timer Timers::At(Deadline when, Engine::Task task) {
  const std::lock_guard lock(mutex_);
  const Engine::Timer timer(when, ++count_);
  tasks_.emplace_hint(tasks_.end(), timer, std::move(task));
  if (!thread_.joinable() && !stopped_) thread_ = StartThread([this] { Serve(); });
  // The thread keeps its alarm when a timer is forgotten, so a run of calls with equal timeouts wakes it only once.
  if (when < wakes_at_) {
    wakes_at_ = when;
    changed_.notify_one();
  }
  return timer;
}

void Timers::Forget(Engine::Timer timer) {
  std::unique_lock lock(mutex_);
  const auto dropped = tasks_.extract(timer);
  lock.unlock();
}

void Timers::Stop() {
  {
    const std::lock_guard lock(mutex_);
    stopped_ = true;
  }
  changed_.notify_one();
  if (thread_.joinable()) thread_.join();
}

void Timers::Serve() {
  std::unique_lock lock(mutex_);
  while (!stopped_) {
    const Deadline first = tasks_.empty() ? kNoDeadline : tasks_.begin()->first.first;
    if (const Deadline now = Clock::now(); first > now) {
      if (wakes_at_ <= now || first < wakes_at_) wakes_at_ = first;
      changed_.wait_until(lock, Deadline(wakes_at_));
      continue;
    }
    auto due = tasks_.extract(tasks_.begin());
    lock.unlock();
    due.mapped()();
    due = {};
    lock.lock();
  }
}

}  // namespace trident
