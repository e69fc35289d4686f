#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "trident/engine.h"
#include "trident/plan.h"
#include "trident/plan/program.h"
#include "trident/state/catalog.h"

namespace trident {

// What a topology lends to the runs of its plans. It changes only when the topology is opened.
struct Host {
  Engine& engine;
  Dispatcher& dispatcher;
  std::weak_ptr<const void> topology;

  StateCatalog states;
  std::shared_ptr<Store> store;
  // The store's slot for each of `states`.
  std::vector<size_t> slots;

  // As in OpenOptions; the first two are always set.
  std::function<int64_t()> now;
  std::function<void(std::string_view)> log;
  std::function<SinkSpec(const std::string&)> dead_letters;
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
