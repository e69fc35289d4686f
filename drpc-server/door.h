// A port on which calls come in.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "client/wire/host_port.h"

namespace drpc {

// A door only translates between its protocol and the gateway. It is destroyed once the gateway has drained: it then
// delivers the last answers, waiting a bounded time for slow readers, and closes.
class Door {
 public:
  virtual ~Door() = default;

  // As in the ready line, such as "grpc".
  virtual std::string_view protocol() const = 0;
  // HOST:PORT, with the port that was bound.
  virtual std::string address() const = 0;

  // The server has begun to shut down.
  virtual void AnnounceShutdown() {}
};

inline absl::Status CheckPort(const std::string& setting, int port) {
  if (port >= -1 && port <= 65'535) return absl::OkStatus();
  return absl::InvalidArgumentError(setting + " " + std::to_string(port) + " is not from -1 to 65535");
}

}  // namespace drpc
