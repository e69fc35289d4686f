// drpc run --job
#pragma once

#include <memory>
#include <string>

#include "client/command/output.h"
#include "trident/jobs.h"

namespace drpc::command {

struct LocalJob {
  // --job, --data-dir and --again.
  void AddTo(flags::Command& command);

  // For the topology file of that name.
  absl::StatusOr<std::shared_ptr<trident::Store>> OpenStore(const std::string& topology) const;
  Exit Run(const trident::Topology& topology, trident::JobsOptions options, trident::Deadline deadline) const;

  std::string name;
  std::string data_dir;
  bool again = false;
};

}  // namespace drpc::command
