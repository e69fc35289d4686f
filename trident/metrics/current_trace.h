#pragma once

#include <utility>

#include "trident/call.h"

namespace trident {

// While it lasts, CurrentTrace gives `trace` on this thread.
class TraceScope {
 public:
  explicit TraceScope(const Trace& trace) : outer_(std::exchange(innermost, &trace)) {}
  TraceScope(const TraceScope&) = delete;
  TraceScope& operator=(const TraceScope&) = delete;
  ~TraceScope() { innermost = outer_; }

  static inline constinit thread_local const Trace* innermost = nullptr;

 private:
  const Trace* outer_;
};

}  // namespace trident
