// How the RPCs that need the admin token are made.
#pragma once

#include <grpcpp/channel.h>
#include <grpcpp/client_context.h>
#include <grpcpp/support/sync_stream.h>

#include <mutex>
#include <vector>

#include "client/admin/printable.h"
#include "client/wire/endpoint.h"
#include "client/wire/transport.h"
#include "drpc/admin.h"

namespace drpc {

template <typename Request = v1::DeploymentName>
Request Named(const std::string& name) {
  Request request;
  request.set_name(Printable(name));
  return request;
}

struct Admin::Target {
  // Keeps the connection only while it is up, as gRPC would wait longer and longer before it tried again.
  std::shared_ptr<grpc::Channel> Connect() const {
    const std::lock_guard lock(mutex);
    if (channel == nullptr || channel->GetState(false) != GRPC_CHANNEL_READY) channel = endpoints->front().Connect();
    return channel;
  }

  absl::StatusOr<std::vector<wire::Endpoint>> endpoints;
  mutable std::mutex mutex;
  mutable std::shared_ptr<grpc::Channel> channel;
};

class Admin::Rpc {
 public:
  // `run(stub, context)` returns gRPC's status.
  template <typename Stub, typename Run>
  static absl::Status Make(const Target& target, Run run) {
    if (!target.endpoints.ok()) return target.endpoints.status();
    if (target.endpoints->size() != 1) return absl::InvalidArgumentError("name one server, not a list");
    const wire::Endpoint& endpoint = target.endpoints->front();
    grpc::ClientContext context;
    endpoint.Authorize(context);
    Stub stub(target.Connect());
    absl::Status status = wire::FromGrpc(run(stub, context));
    if (!absl::IsUnavailable(status) || !context.peer().starts_with("dns:")) return status;
    return absl::UnavailableError("cannot reach " + endpoint.address + ": " + wire::CauseOfFailure(status));
  }

  template <typename Stub, typename Request, typename Response>
  static absl::StatusOr<Response> Unary(const Target& target,
                                        grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&, Response*),
                                        const Request& request) {
    Response response;
    absl::Status status = Make<Stub>(
        target, [&](Stub& stub, grpc::ClientContext& context) { return (stub.*method)(&context, request, &response); });
    if (!status.ok()) return status;
    return response;
  }

  // Reads until the end, or until `see` returns false.
  template <typename Stub, typename Request, typename Part, typename See>
  static absl::Status Download(const Target& target,
                               std::unique_ptr<grpc::ClientReader<Part>> (Stub::*method)(grpc::ClientContext*,
                                                                                         const Request&),
                               const Request& request, See see) {
    return Make<Stub>(target, [&](Stub& stub, grpc::ClientContext& context) {
      const auto reader = (stub.*method)(&context, request);
      for (Part part; reader->Read(&part);) {
        if (see(part)) continue;
        context.TryCancel();
        while (reader->Read(&part)) continue;
        static_cast<void>(reader->Finish());
        return grpc::Status::OK;
      }
      return reader->Finish();
    });
  }
};

}  // namespace drpc
