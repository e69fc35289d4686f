#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <vector>

#include "trident/engine.h"
#include "trident/execution/timers.h"

namespace trident {

// Runs tasks in the order of their arrival. Safe to share between threads.
//
// Up to `eager` threads are woken as soon as there is work, one at a time, so one wake-up serves all the quick tasks
// that are waiting. More, up to `most`, join only for tasks that have waited a millisecond behind slow ones.
class Pool {
 public:
  Pool(size_t eager, size_t most, Timers& timers) : eager_(eager), most_(most), timers_(timers) {}
  ~Pool();

  void Post(Engine::Task task);

  // Waits until no task is queued or running. Returns whether there was any.
  bool Drain();

 private:
  void Serve();
  // These need the lock. They return how many sleeping threads to notify once it is released.
  size_t Staff();
  size_t Recruit(size_t count);
  void Notify(size_t count);
  void RelieveStall(uint64_t posted_then);

  const size_t eager_;
  const size_t most_;
  Timers& timers_;

  std::mutex mutex_;  // Guards all below.
  std::condition_variable work_;
  std::condition_variable drained_;
  std::deque<Engine::Task> tasks_;
  std::vector<std::thread> threads_;
  uint64_t taken_ = 0;
  size_t active_ = 0;  // Threads that run tasks or have been told to.
  size_t waking_ = 0;  // Those of them that have yet to wake.
  bool watching_ = false;
  bool stopped_ = false;
};

}  // namespace trident
