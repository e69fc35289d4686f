// drpc deploy --watch
#pragma once

#include <functional>
#include <map>
#include <string>

namespace drpc::command {

// A topology file with the data files that it lists, or else a program.
struct Watched {
  std::string topology_file;
  std::string program;
  std::map<std::string, std::string> arguments;
};

// Calls `deploy` now, and again whenever the files have changed and then come to rest, until a signal ends the process.
[[noreturn]] void Watch(const Watched& watched, const std::function<void()>& deploy);

}  // namespace drpc::command
