#include "drpc-server/tcp_doors.h"

#include <algorithm>
#include <utility>

#include "drpc-server/http/door.h"
#include "drpc-server/thrift/doors.h"

namespace drpc {

absl::StatusOr<std::vector<std::unique_ptr<Door>>> OpenTcpDoors(Gateway& gateway, const ServerOptions& options,
                                                                size_t threads, std::vector<http::Route> routes) {
  const auto open_http = [&](tcp::Network& network, Gateway& /*gateway*/, const ServerOptions& /*options*/) {
    return http::OpenDoor(network, gateway, options, std::move(routes));
  };
  struct Entry {
    std::string setting;
    int port;
    std::function<decltype(thrift::OpenCallDoor)> open;
  };
  const std::vector<Entry> entries = {{"thrift_port", options.thrift_port, thrift::OpenCallDoor},
                                      {"invocations_port", options.invocations_port, thrift::OpenInvocationsDoor},
                                      {"http_port", options.http_port, open_http}};

  const size_t max_arriving_bytes = std::max(
      {options.limits.max_queued_bytes, 2 * options.limits.max_args_bytes, 2 * options.engine.max_reply_bytes});
  std::shared_ptr<tcp::Network> network;
  std::vector<std::unique_ptr<Door>> doors;
  for (const auto& [setting, port, open] : entries) {
    if (absl::Status valid = CheckPort(setting, port); !valid.ok()) return valid;
    if (port < 0) continue;
    if (network == nullptr)
      network = std::make_shared<tcp::Network>(threads, options.stall_timeout, max_arriving_bytes);
    absl::StatusOr<std::unique_ptr<Door>> door = open(*network, gateway, options);
    if (!door.ok()) return door.status();
    doors.push_back(*std::move(door));
  }
  return doors;
}

}  // namespace drpc
