// The settings of drpc-server, each both a flag and a key of the --config file.
#pragma once

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "client/flags/setter.h"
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

// Errors start with PATH:LINE.
absl::Status ReadConfig(const std::string& path, const std::vector<Setting>& settings);

}  // namespace drpc
