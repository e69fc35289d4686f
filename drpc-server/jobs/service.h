#pragma once

#include <memory>

#include "drpc-server/deployments/deployments.h"

namespace grpc {
class Service;
}

namespace drpc {

// The gRPC service drpc.v1.Jobs.
std::shared_ptr<grpc::Service> MakeJobsService(Gateway& gateway, Deployments& deployments);

}  // namespace drpc
