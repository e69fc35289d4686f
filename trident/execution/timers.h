#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>

#include "trident/engine.h"

namespace trident {

// Runs tasks at their times, on one thread. Safe to share between threads.
class Timers {
 public:
  Timers() = default;
  ~Timers() { Stop(); }

  Engine::Timer At(Deadline when, Engine::Task task);
  void Forget(Engine::Timer timer);

  // Waits for a task that has begun. No other runs afterwards.
  void Stop();

 private:
  void Serve();

  std::mutex mutex_;  // Guards all below.
  std::condition_variable changed_;
  std::map<Engine::Timer, Engine::Task> tasks_;
  uint64_t count_ = 0;
  Deadline wakes_at_ = kNoDeadline;
  bool stopped_ = false;
  std::thread thread_;
};

}  // namespace trident
