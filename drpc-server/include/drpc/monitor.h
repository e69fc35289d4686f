// What a server notes of single calls. docs/monitoring.md is the manual.
#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <string>

#include "absl/status/status.h"
#include "trident/call.h"

namespace drpc {

// A call that has been answered.
struct CallRecord {
  std::chrono::system_clock::time_point time;
  // Empty if no function has the name that was called.
  std::string function;
  // Empty for a function that is served from outside.
  std::string deployment;
  trident::Trace trace;
  std::chrono::nanoseconds duration{0};
  absl::Status status;
  size_t args_bytes = 0;
  // Whether another function made it.
  bool nested = false;
};

// None of this applies if EngineOptions::metrics is off.
struct MonitorOptions {
  std::chrono::nanoseconds slow_call = std::chrono::seconds(1);
  // Hears of each failed or slow call, on any thread, before its caller does. It should not block.
  std::function<void(const CallRecord&)> on_call;
  // It hears of all the others too.
  bool every_call = false;
};

}  // namespace drpc
