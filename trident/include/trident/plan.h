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
#include "trident/table.h"

namespace trident {

using Tables = std::map<std::string, Table, std::less<>>;

// One checked and fused function. Immutable, and safe to share between threads.
class Plan {
 public:
  virtual ~Plan() = default;

  virtual const std::string& name() const = 0;
  virtual bool writes_state() const = 0;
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

// The plans of a topology, with their states and services. Safe to share between threads. As a dispatcher it serves
// its own functions, and answers NOT_FOUND for any other.
class CompiledTopology : public Dispatcher {
 public:
  // In the order of their definition. Each keeps the whole topology alive.
  virtual std::vector<std::shared_ptr<const Plan>> functions() const = 0;

  // A function or a batch plan; NOT_FOUND suggests the nearest name.
  virtual absl::StatusOr<std::shared_ptr<const Plan>> Find(std::string_view name) const = 0;

  // Fills the look-up tables and runs the finite streams to their end, on the calling thread. Call it once, before the
  // first call. `dispatcher` serves their `call` steps.
  virtual absl::Status Load(Dispatcher* dispatcher = nullptr) = 0;

  // Plan::Execute, for text in and text out.
  virtual absl::StatusOr<std::string> Execute(std::string_view function, std::string_view args) const = 0;

  // The fused stages of every plan, as text and as a Graphviz graph.
  virtual std::string Explain() const = 0;
  virtual std::string ExplainDot() const = 0;
};

}  // namespace trident
