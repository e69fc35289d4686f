// The log of drpc-server.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "drpc/monitor.h"

namespace drpc {

// Sends the log to standard error.
void StartLog();
// Adds gRPC's messages, which until the ports are open would only bury our own error about them.
void LogGrpcToo();
// These take the values of the settings log-format and log-calls.
absl::Status SetLogFormat(const std::string& format);
absl::Status SetLoggedCalls(MonitorOptions& monitor, const std::string& which);

void LogInfo(std::string_view message);
// Why the server cannot start. As text it has no time or level, so that it starts with its FILE:LINE.
void LogFailure(std::string_view message);

}  // namespace drpc
