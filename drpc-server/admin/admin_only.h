#pragma once

#include <grpcpp/server_context.h>

#include <type_traits>

#include "client/wire/transport.h"
#include "drpc-server/gateway/failure.h"
#include "drpc-server/grpc/caller.h"
#include "trident/text/message.h"

namespace drpc {

// Tells a request that has only come too soon from one that is too large, for which gRPC has one code.
inline constexpr const char* kQueueFullTrailer = "drpc-queue-full";

// A base of the gRPC services that answer only the admin.
class AdminOnly {
 protected:
  explicit AdminOnly(const Access& access) : access_(access) {}

  // `act` returns a status or nothing, and may throw its failure.
  template <typename Act>
  grpc::Status AsAdmin(grpc::ServerContext* context, const Act& act) const try {
    absl::Status outcome = Access::CheckAdmin(CallerOf(access_, *context));
    if constexpr (std::is_void_v<std::invoke_result_t<Act>>) {
      if (outcome.ok()) act();
    } else {
      if (outcome.ok()) outcome = act();
    }
    return Conclude(*context, outcome);
  } catch (...) {
    return Conclude(*context, trident::CurrentFailure(""));
  }

 private:
  static grpc::Status Conclude(grpc::ServerContext& context, const absl::Status& outcome) {
    if (!outcome.ok() && Classify(outcome) == Failure::kQueueFull) context.AddTrailingMetadata(kQueueFullTrailer, "1");
    return wire::ToGrpc(Presentable(outcome));
  }

  const Access& access_;
};

}  // namespace drpc
