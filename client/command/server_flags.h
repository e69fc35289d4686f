// The flags that say which server a command talks to, and as whom.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "client/flags/command_line.h"
#include "drpc/client.h"

namespace drpc::command {

// Its errors are those of wrong use.
class ServerFlags {
 public:
  void AddTo(flags::Command& command);

  // Whether a flag names the server.
  bool named() const { return servers_ || configured_servers_; }
  std::string servers() const;
  absl::StatusOr<Credentials> credentials() const;

  absl::StatusOr<std::unique_ptr<Client>> MakeClient() const;

 private:
  std::optional<std::string> servers_;
  std::optional<std::string> configured_servers_;
  Credentials credentials_;
};

}  // namespace drpc::command
