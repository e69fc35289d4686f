// The flags that name a topology file.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "client/flags/command_line.h"
#include "trident/engine.h"
#include "trident/topology_file.h"

namespace drpc::command {

struct TopologyFlags {
  // FILE and --set.
  void AddTo(flags::Command& command);
  // An error is that of a bad file.
  absl::StatusOr<trident::TopologyFile> Read() const;
  absl::StatusOr<std::shared_ptr<trident::CompiledTopology>> Compile(trident::Engine& engine) const;

  std::string path;
  std::map<std::string, std::string> arguments;
};

}  // namespace drpc::command
