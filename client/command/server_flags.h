// The flags that say which server a command talks to.
#pragma once

#include <cstdlib>
#include <memory>
#include <optional>
#include <string>

#include "client/flags/command_line.h"
#include "drpc/client.h"

namespace drpc::command {

class ServerFlags {
 public:
  void AddTo(flags::Command& command) {
    command.Option("--server", "HOST:PORT[,...]", "By default $DRPC_SERVER, or else 127.0.0.1:3770",
                   flags::Into(servers_));
  }

  std::string servers() const {
    const char* variable = std::getenv("DRPC_SERVER");
    return servers_.value_or(variable != nullptr && *variable != '\0' ? variable : "127.0.0.1:3770");
  }

  // An error is one of wrong use.
  absl::StatusOr<std::unique_ptr<Client>> MakeClient() const {
    if (absl::Status valid = CheckServers(servers()); !valid.ok()) return valid;
    return std::make_unique<Client>(servers());
  }

 private:
  std::optional<std::string> servers_;
};

}  // namespace drpc::command
