// How the RPCs that need the admin token are made.
#pragma once

#include <grpcpp/channel.h>
#include <grpcpp/client_context.h>
#include <grpcpp/support/sync_stream.h>

#include <atomic>
#include <mutex>
#include <vector>

#include "client/wire/endpoint.h"
#include "client/wire/transport.h"
#include "drpc/admin.h"
#include "trident/text/printable.h"

namespace drpc {

template <typename Request = v1::DeploymentName>
Request Named(const std::string& name) {
  Request request;
  request.set_name(trident::Printable(name));
  return request;
}

struct Admin::Target {
  // The one server, as its name now stands.
  absl::StatusOr<wire::Endpoint> Only() const;
  // Keeps the connection only while it is up, as gRPC would wait longer and longer before it tried again.
  std::shared_ptr<grpc::Channel> Connect(const wire::Endpoint& endpoint) const;
  // One for each server, or none if this is the only one. They are kept for as long as the servers stay the same.
  std::vector<std::shared_ptr<const Target>> Members() const;

  absl::StatusOr<std::vector<wire::Endpoint>> endpoints;
  wire::Haste haste = wire::Haste::kNone;
  // The member that last took a push.
  mutable std::atomic<size_t> pushed_to = 0;
  mutable std::mutex mutex;
  mutable std::shared_ptr<grpc::Channel> channel;
  mutable std::vector<std::shared_ptr<const Target>> members;
};

class Admin::Rpc {
 public:
  // `run(stub, context)` returns gRPC's status.
  template <typename Stub, typename Run>
  static absl::Status Make(const Target& target, Run run) {
    const absl::StatusOr<wire::Endpoint> endpoint = target.Only();
    if (!endpoint.ok()) return endpoint.status();
    grpc::ClientContext context;
    endpoint->Authorize(context);
    Stub stub(target.Connect(*endpoint));
    absl::Status status = wire::FromGrpc(run(stub, context));
    // gRPC's own word for an RPC that comes to a server which is shutting down.
    if (absl::IsCancelled(status) && status.message() == "CANCELLED") {
      return absl::UnavailableError("the server at " + endpoint->address + " is shutting down");
    }
    if (!absl::IsUnavailable(status) || !context.peer().starts_with("dns:")) return status;
    return wire::CannotReach({endpoint->address + ": " + wire::CauseOfFailure(status)});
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
