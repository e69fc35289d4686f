// The flags that name a topology file.
#pragma once

#include <map>
#include <string>

#include "absl/status/statusor.h"
#include "client/flags/command_line.h"
#include "trident/topology_file.h"

namespace drpc::command {

struct TopologyFlags {
  // FILE and --set.
  void AddTo(flags::Command& command);
  // An error is that of a bad file.
  absl::StatusOr<trident::TopologyFile> Read() const;

  std::string path;
  std::map<std::string, std::string> arguments;
};

}  // namespace drpc::command
