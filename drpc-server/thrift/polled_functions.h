// The functions that Storm topologies serve by polling for calls.
#pragma once

#include <chrono>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "drpc-server/gateway/gateway.h"

namespace drpc::thrift {

// A function exists from its first poll until `grace` after its last, when the calls that it still has fail. A spout
// stops polling while it has its fill of calls, so holding a call, on a connection that is still open, counts as
// polling. Safe to share between threads.
class PolledFunctions {
 public:
  struct Request {
    // Empty if no call is waiting.
    std::string id;
    std::string args;
  };

  PolledFunctions(Gateway& gateway, std::chrono::nanoseconds grace);
  // Withdraws the functions.
  ~PolledFunctions();

  // Hands out the function's oldest call, once. `poller` lasts as long as the connection that asks.
  absl::StatusOr<Request> Fetch(const std::string& function, const std::shared_ptr<const void>& poller);
  // Does nothing if the call has ended, or never was.
  void Finish(const std::string& id, absl::StatusOr<trident::Reply> result);

 private:
  class Queue;
  struct Shared;

  std::shared_ptr<Shared> shared_;
};

}  // namespace drpc::thrift
