// Runs a topology's streams in a test, batch by batch and with a clock that moves only when it is told to.
#pragma once

#include <atomic>
#include <chrono>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "trident/topology.h"

namespace trident {

struct FeederOptions {
  // Epoch milliseconds.
  int64_t start = 0;
  // By default one in memory.
  std::shared_ptr<Store> store;
  Engine* engine = &Engine::Default();
  // As in OpenOptions.
  std::function<void(std::string_view line)> log;
};

// Each method returns once all streams have committed all that they can, so every source must run dry. A stream that
// fails tries nothing again: the method throws Error with the cause, as does each until Restart. For one thread.
class Feeder {
 public:
  // Compiles and opens the topology, and starts its streams.
  explicit Feeder(Topology topology, FeederOptions options = {});

  // Runs the rows as one batch of a stream whose source is PushSource.
  void Feed(std::string_view stream, const std::vector<Row>& rows);
  // Moves the clock in one step.
  void Advance(std::chrono::milliseconds time);
  // For rows that have come to a source in another way.
  void Settle();
  // Does all that the constructor did again, on the same store, as a new process would.
  void Restart();

  // The function's reply. Throws Error if the call fails.
  std::string Execute(std::string_view function, std::string_view args = "") const;
  StreamStatus status(std::string_view stream) const { return Find(stream).status(); }
  int64_t now() const { return *now_; }

 private:
  StreamRunner& Find(std::string_view stream) const;

  Topology topology_;
  FeederOptions options_;
  std::shared_ptr<std::atomic<int64_t>> now_;
  std::shared_ptr<CompiledTopology> compiled_;
  std::vector<std::unique_ptr<StreamRunner>> runners_;
};

// Keeps the rows of committed batches for a test to read. Copies share them, and are safe to share between threads.
class Capture {
 public:
  Capture();

  SinkSpec sink() const;

  // These return the rows that have come since the last time: as they are, or as a JSON array of arrays.
  std::vector<Row> TakeRows() const;
  std::string Take() const;

 private:
  struct Rows;
  class Writer;

  std::shared_ptr<Rows> rows_;
};

}  // namespace trident
