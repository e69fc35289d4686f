// drpc.v1.Console.
#pragma once

#include <memory>

#include "drpc-server/console/invitations.h"

namespace grpc {
class Service;
}

namespace drpc {
class Survey;
}

namespace drpc::console {

// `tls` is whether the HTTP port takes it.
std::shared_ptr<grpc::Service> MakeService(const Survey& survey, Invitations& invitations, bool tls);

}  // namespace drpc::console
