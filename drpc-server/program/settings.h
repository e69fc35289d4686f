// The settings of drpc-server, each both a flag and a key of the --config file.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/flags/setter.h"
#include "drpc-server/program/storm_config.h"
#include "drpc/server.h"

namespace drpc {

struct Setting {
  std::string name;
  std::string value_name;
  std::string help;
  flags::Setter set;
  // In a file, a relative path starts at that file.
  bool is_path = false;
  // In a file, it may be a list.
  bool repeatable = false;
};

// The setters refer to `options`.
std::vector<Setting> SettingsOf(ServerOptions& options);

// The file may have Storm's keys too, over which ours win. Errors start with PATH:LINE.
absl::StatusOr<StormConfig> ReadConfig(const std::string& path, ServerOptions& options);

}  // namespace drpc
