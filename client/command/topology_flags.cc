#include "client/command/topology_flags.h"

namespace drpc::command {

void TopologyFlags::AddTo(flags::Command& command) {
  command.Required("FILE", "A topology file", flags::Into(path));
  command.Option("--set", "NAME=VALUE", "Overrides one of the file's arguments; repeatable", flags::IntoMap(arguments));
}

absl::StatusOr<trident::TopologyFile> TopologyFlags::Read() const {
  return trident::ReadTopologyFile({.path = path, .arguments = arguments});
}

}  // namespace drpc::command
