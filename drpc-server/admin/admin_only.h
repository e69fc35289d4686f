#pragma once

#include <type_traits>
#include <utility>

#include "client/wire/transport.h"
#include "drpc-server/gateway/failure.h"
#include "drpc-server/grpc/caller.h"
#include "trident/text/message.h"

namespace drpc {

// A base of the gRPC services that answer only the admin.
class AdminOnly {
 protected:
  explicit AdminOnly(const Access& access) : access_(access) {}

  // `act` returns a status or nothing, and may throw its failure.
  template <typename Act>
  grpc::Status AsAdmin(grpc::ServerContext* context, const Act& act) const try {
    absl::Status outcome = CheckAdmin(access_, *context);
    if constexpr (std::is_void_v<std::invoke_result_t<Act>>) {
      if (outcome.ok()) act();
    } else {
      if (outcome.ok()) outcome = act();
    }
    return wire::ToGrpc(Presentable(std::move(outcome)));
  } catch (...) {
    return wire::ToGrpc(Presentable(trident::CurrentFailure("")));
  }

 private:
  const Access& access_;
};

}  // namespace drpc
