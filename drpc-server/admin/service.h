// drpc.v1.Admin.
#pragma once

#include <memory>

#include "drpc-server/deployments/deployments.h"

namespace grpc {
class Service;
}

namespace drpc {

std::shared_ptr<grpc::Service> MakeAdminService(Gateway& gateway, Workers& workers, Deployments& deployments);

}  // namespace drpc
