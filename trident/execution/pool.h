#pragma once

#include <sys/types.h>

#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "trident/engine.h"
#include "trident/execution/timers.h"

namespace trident {

// Runs tasks in the order of their arrival. Safe to share between threads.
//
// Up to `eager` threads are woken as soon as there is work, one at a time, so one wake-up serves all the quick tasks
// that are waiting. More, up to `most`, join only for tasks that have waited a millisecond behind others that are
// blocked or long. More threads for tasks that keep the cores busy would finish none sooner, and would starve the
// threads that read and refuse calls.
class Pool {
 public:
  Pool(size_t eager, size_t most, Timers& timers) : eager_(eager), most_(most), timers_(timers) {}
  ~Pool();

  void Post(Engine::Task task);

  // Waits until no task is queued or running. Returns whether there was any.
  bool Drain();

 private:
  struct Member {
    std::thread thread;
    pid_t id = 0;
    // The number of its task, from 1; 0 while it has none.
    uint64_t task = 0;
    // For the timers' thread alone: the task that it last saw, and the thread's processor time when it first did.
    uint64_t seen_task = 0;
    std::chrono::nanoseconds seen_at{0};
  };
  // The active threads by what they do. Those that compute a long task are in neither count.
  struct Census {
    size_t blocked = 0;
    size_t computing = 0;
  };

  void Serve(Member& member);
  // These need the lock. They return how many sleeping threads to notify once it is released.
  size_t Staff();
  size_t Recruit(size_t count);
  void Notify(size_t count);
  // Looks again after `wait`, at the tasks that are waiting now. Needs the lock.
  void Watch(std::chrono::milliseconds wait);
  void RelieveStall(uint64_t posted_then);
  // Releases the lock meanwhile.
  Census TakeCensus(std::unique_lock<std::mutex>& lock);
  // How many more threads the waiting tasks could use. Needs the lock.
  size_t Shortfall(Census census) const;
  bool idle() const { return active_ == 0 && tasks_.empty(); }

  const size_t eager_;
  const size_t most_;
  Timers& timers_;

  std::mutex mutex_;  // Guards all below.
  std::condition_variable work_;
  std::condition_variable drained_;
  std::deque<Engine::Task> tasks_;
  std::deque<Member> members_;
  uint64_t taken_ = 0;
  // When a task last ended, or the pool ceased to be idle. Kept only if the pool can grow.
  Deadline progressed_;
  size_t active_ = 0;   // Threads that run tasks or have been told to.
  size_t waking_ = 0;   // Those of them that have yet to wake.
  size_t surplus_ = 0;  // How many are to sleep once their tasks end, though others are waiting.
  bool watching_ = false;
  bool stopped_ = false;
};

}  // namespace trident
