// The log of drpc-server.
#pragma once

#include <string_view>

namespace drpc {

// Sends the log to standard error.
void StartLog();
// Adds gRPC's messages, which until the ports are open would only bury our own error about them.
void LogGrpcToo();

void LogInfo(std::string_view message);

}  // namespace drpc
