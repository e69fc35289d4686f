#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "trident/engine.h"
#include "trident/plan.h"
#include "trident/plan/program.h"

namespace trident {

class StateStore;

// What a topology lends to the runs of its plans.
struct Host {
  Engine& engine;
  StateStore& store;
  Dispatcher& dispatcher;
  std::weak_ptr<const void> topology;
};

// A program with the runs that wait to be used again, so that a small call allocates next to nothing. Safe to share
// between threads.
class RunPool {
 public:
  RunPool(Program program, const Host& host) : program_(std::move(program)), host_(host) {}

  const Program& program() const { return program_; }
  const Host& host() const { return host_; }

  std::shared_ptr<Run> Take();
  // Drops the run if the pool is full.
  void Give(std::shared_ptr<Run> run);

 private:
  const Program program_;
  const Host& host_;

  std::mutex mutex_;  // Guards all below.
  std::vector<std::shared_ptr<Run>> idle_;
  size_t idle_bytes_ = 0;
};

}  // namespace trident
