// A call to a named function, and its reply.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/functional/any_invocable.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "trident/table.h"

namespace trident {

using Clock = std::chrono::steady_clock;
using Deadline = Clock::time_point;
inline constexpr Deadline kNoDeadline = Deadline::max();

class Dispatcher;
struct Lineage;
struct PlanReport;

// What ties a call to others' records of it. trident/trace.h reads and writes it as text.
struct Trace {
  // A server gives one to each call that has none.
  uint64_t request_id = 0;
  // The parts of a W3C traceparent. Without one, all are 0.
  uint64_t trace_high = 0;
  uint64_t trace_low = 0;
  uint64_t parent_id = 0;
  uint8_t flags = 0;
};

struct Call {
  // A large argument is not copied again if it has kTextPadding bytes of spare capacity.
  std::string args;
  // Whether `args` is binary data. Text that is not valid UTF-8 is refused.
  bool bytes = false;
  // Asks for the reply as `rows` in place of `text`.
  bool typed_rows = false;
  Deadline deadline = kNoDeadline;
  // Serves `call` steps, and must outlive the call. Without one they reach the topology's own functions.
  Dispatcher* dispatcher = nullptr;
  // Who is calling. The engine only hands it on to the calls that `call` steps make.
  std::string caller;
  // Set on the calls that `call` steps make, to limit them as a whole. A dispatcher hands it on unchanged.
  std::shared_ptr<const Lineage> lineage;
  // The calls that `call` steps make have it too.
  Trace trace;
  // If it is set, every step is timed. A plan fills it in, and lets go of it, once its work has stopped.
  std::shared_ptr<PlanReport> profile;
};

struct Reply {
  std::string text;
  // Whether `text` is binary data.
  bool bytes = false;
  // Holds the call's memory until it is dropped.
  std::optional<Table> rows;
  // Set by a server's gateway.
  uint64_t request_id = 0;
};

// Called exactly once, on any thread, possibly before the function that was given it returns. It must not block.
using Done = absl::AnyInvocable<void(absl::StatusOr<Reply>)>;

// Stops a call, which then ends with the given status. Safe from any thread, and harmless once the call has ended.
// Empty if the call had already ended when this was made.
using Cancel = absl::AnyInvocable<void(absl::Status)>;

// Whatever knows functions by name: a gateway, a client, a compiled topology.
class Dispatcher {
 public:
  virtual ~Dispatcher() = default;

  // Starts a call without blocking.
  virtual Cancel Dispatch(std::string_view function, Call call, Done done) = 0;
};

}  // namespace trident
