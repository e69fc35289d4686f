// What a topology compiles to.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "trident/call.h"
#include "trident/store.h"
#include "trident/streams.h"
#include "trident/table.h"

namespace trident {

using Tables = std::map<std::string, Table, std::less<>>;

// One checked and fused function. Immutable, and safe to share between threads.
class Plan {
 public:
  virtual ~Plan() = default;

  virtual const std::string& name() const = 0;
  virtual bool writes_state() const = 0;
  // Whether it writes one that is not in a shared store.
  virtual bool writes_local_state() const = 0;
  // Whether it has a `call` step.
  virtual bool calls_functions() const = 0;

  // Never blocks. A small call of built-ins ends on this thread, before Start returns; any other goes on in the
  // engine's pools and keeps its topology alive. `done` comes once the work has stopped, so it follows a deadline or a
  // cancellation only when the user's C++ function that is running has returned. A call that expires while it is queued
  // runs no step. A passed limit is RESOURCE_EXHAUSTED; a failed step is INVALID_ARGUMENT unless it chose a code.
  virtual Cancel Start(Call call, Done done) const = 0;

  // Works on the calling thread, with the engine's help for a large input, until the call has ended.
  virtual absl::StatusOr<Reply> Execute(Call call) const = 0;

  // Runs one batch from named inputs to named outputs, as Execute does a call. See Topology::NewBatch.
  virtual absl::StatusOr<Tables> RunBatch(const Tables& inputs) const = 0;
};

struct OpenOptions {
  // By default one of its own, in memory.
  std::shared_ptr<Store> store;
  // Serves the `call` steps of look-up tables, while they are filled.
  Dispatcher* dispatcher = nullptr;
  // Says whether to give up filling them.
  std::function<bool()> abandoned;
  // Refuses streams that could not go on from their stored positions. Otherwise each reports that when it starts.
  bool check_positions = true;

  // Epoch milliseconds, for windows, `ttl` and sources. After moving a clock of your own, call StreamRunner::Settle.
  std::function<int64_t()> now;
  // Takes the lines of `peek`, the log sink and failing streams; by default the spdlog logger "trident", or else
  // standard error.
  std::function<void(std::string_view line)> log;
  // Where a stream's skipped rows go, unless it says; by default to the log.
  std::function<SinkSpec(const std::string& stream)> dead_letters;
};

// The plans of a topology, with their states and services. Safe to share between threads. As a dispatcher it serves
// its own functions, and answers NOT_FOUND for any other.
class CompiledTopology : public Dispatcher {
 public:
  // In the order of their definition. Each keeps the whole topology alive.
  virtual std::vector<std::shared_ptr<const Plan>> functions() const = 0;

  // A function or a batch plan; NOT_FOUND suggests the nearest name.
  virtual absl::StatusOr<std::shared_ptr<const Plan>> Find(std::string_view name) const = 0;

  // Takes up the store's states, and fills the look-up tables. Call it once, before the first call. It changes nothing
  // that is stored, and is FAILED_PRECONDITION if the topology would misread that.
  virtual absl::Status Open(OpenOptions options) = 0;
  // Opens it in memory, and runs its finite streams to their end, one after another. `dispatcher` serves `call` steps.
  virtual absl::Status Load(Dispatcher* dispatcher = nullptr) = 0;

  // The names of its streams, in the order of their definition.
  virtual std::vector<std::string> streams() const = 0;
  // For a stream or a job's step, once the topology is open. The runner keeps the topology alive, and is not started.
  virtual absl::StatusOr<std::unique_ptr<StreamRunner>> NewRunner(std::string_view name,
                                                                  RunnerOptions options = {}) = 0;

  // Plan::Execute, for text in and text out.
  virtual absl::StatusOr<std::string> Execute(std::string_view function, std::string_view args) const = 0;

  // The fused stages of every plan, as text and as a Graphviz graph.
  virtual std::string Explain() const = 0;
  virtual std::string ExplainDot() const = 0;
};

}  // namespace trident
