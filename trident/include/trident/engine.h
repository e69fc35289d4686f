// The threads, timers and limits that plans run with.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>

#include "absl/functional/any_invocable.h"
#include "trident/call.h"

namespace trident {

struct EngineOptions {
  // Threads for computing; 0 is one for each core that the process may use.
  size_t threads = 0;
  // The most threads for user code, which may block.
  size_t user_threads = 64;

  size_t max_reply_bytes = size_t{64} << 20;
  size_t max_memory_bytes = size_t{1} << 30;
  // How deep `call` steps may nest, and how many calls one caller's call may have under way.
  size_t max_call_depth = 16;
  size_t max_nested_calls = 10'000;

  // No result depends on these, which tests vary to show it.
  size_t chunk_rows = 2048;
  size_t morsel_rows = 16'384;
  bool collide_hashes = false;

  // Whether the rows and time of steps, and in a server the calls, are counted.
  bool metrics = true;
};

// Safe to share between threads. Threads start on first use, and use no processor time while idle. An engine must
// outlive the topologies compiled for it and their calls; its destructor runs the tasks that are already queued.
class Engine {
 public:
  using Task = absl::AnyInvocable<void()>;
  using Timer = std::pair<Deadline, uint64_t>;

  explicit Engine(EngineOptions options = {});
  ~Engine();

  // An engine with default options that lasts as long as the process.
  static Engine& Default();

  // `threads` is never 0 here.
  const EngineOptions& options() const { return options_; }

  // Queues a task that does not block.
  void Compute(Task task);
  // Queues a task that may block.
  void Offload(Task task);
  // The same, on threads that are kept for those who wait on `service`, so that its outage holds up no others.
  void Offload(std::string_view service, Task task);

  // Runs a brief task on the timer thread once `when` has come.
  Timer At(Deadline when, Task task);
  // Drops the task unless it has begun; does not wait for it.
  void Forget(Timer timer);

 private:
  struct Threads;

  EngineOptions options_;
  std::unique_ptr<Threads> threads_;
};

}  // namespace trident
