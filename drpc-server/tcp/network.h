// The threads and sockets behind the Thrift and HTTP doors.
#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "drpc-server/door.h"
#include "drpc-server/tcp/payload.h"
#include "drpc-server/tcp/session.h"
#include "drpc/security.h"

namespace drpc::tcp {

struct Loop;

struct PortOptions {
  // As in the ready line.
  std::string protocol;
  std::string host;
  int port = 0;
  TlsOptions tls;
  // Called on any of the network's threads, and kept until every session has ended.
  std::function<std::unique_ptr<Session>(Connection&)> new_session;
};

// A connection stays on one thread, where its session runs. An idle one is kept until connections fill three quarters
// of the process's limit on open files; each new one then replaces the quietest.
class Network : public std::enable_shared_from_this<Network> {
 public:
  // A connection that stalls for `stall_timeout` in the middle of a request or an answer is closed.
  Network(size_t threads, std::chrono::nanoseconds stall_timeout, size_t max_arriving_bytes);
  ~Network();

  // The door keeps the network.
  absl::StatusOr<std::unique_ptr<Door>> Listen(PortOptions options);

  Inflow& inflow() { return inflow_; }

 private:
  class Listener;

  Inflow inflow_;
  std::vector<std::unique_ptr<Loop>> loops_;
};

}  // namespace drpc::tcp
