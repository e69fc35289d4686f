// The variables that a program's process starts with.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "drpc-server/programs/program.h"

namespace drpc {

// The server's own, less its credentials, and those that worker.proto lists. Each is NAME=VALUE.
std::vector<std::string> EnvironmentOf(const ProgramSpec& spec, size_t number, const std::string& address,
                                       const std::string& token);

}  // namespace drpc
