#pragma once

#include <memory>

#include "drpc-server/monitor/survey.h"

namespace drpc {

// drpc.v1.Monitor.
std::shared_ptr<grpc::Service> MakeMonitorService(const Survey& survey);

}  // namespace drpc
