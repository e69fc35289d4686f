#include "drpc-server/programs/private_door.h"

#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <chrono>
#include <limits>

#include "absl/strings/strip.h"
#include "client/wire/transport.h"
#include "drpc-server/gateway/secret.h"

namespace drpc {

absl::StatusOr<std::unique_ptr<PrivateDoor>> PrivateDoor::Open() {
  auto door = std::make_unique<PrivateDoor>();
  door->address_ = "unix-abstract:drpc-" + NewSecret();
  grpc::ServerBuilder builder;
  wire::Tune([&](const char* name, int value) { builder.AddChannelArgument(name, value); });
  // A process that is too busy to answer a ping is not dead, and the supervisor sees one that is.
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, std::numeric_limits<int>::max());
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PING_STRIKES, 0);
  builder.SetSyncServerOption(grpc::ServerBuilder::CQ_TIMEOUT_MSEC, std::numeric_limits<int>::max());
  builder.AddListeningPort(door->address_, grpc::InsecureServerCredentials()).RegisterService(door.get());
  door->server_ = builder.BuildAndStart();
  if (door->server_ == nullptr) return absl::UnavailableError("cannot listen on a Unix socket for programs");
  return door;
}

PrivateDoor::~PrivateDoor() {
  if (server_ != nullptr) server_->Shutdown(std::chrono::system_clock::now());
}

void PrivateDoor::Add(const std::shared_ptr<Supervisor>& supervisor) {
  const std::lock_guard lock(mutex_);
  std::erase_if(supervisors_, [](const std::weak_ptr<Supervisor>& known) { return known.expired(); });
  supervisors_.push_back(supervisor);
}

std::shared_ptr<Supervisor> PrivateDoor::IssuerOf(const std::string& token) {
  const std::lock_guard lock(mutex_);
  for (const std::weak_ptr<Supervisor>& known : supervisors_) {
    if (std::shared_ptr<Supervisor> supervisor = known.lock(); supervisor && supervisor->Expects(token)) {
      return supervisor;
    }
  }
  return nullptr;
}

grpc::Status PrivateDoor::Attach(grpc::ServerContext* context, WorkerStream* stream) {
  std::string token;
  if (const auto header = context->client_metadata().find("authorization");
      header != context->client_metadata().end()) {
    token = std::string(absl::StripPrefix({header->second.data(), header->second.size()}, "Bearer "));
  }
  const std::shared_ptr<Supervisor> supervisor = IssuerOf(token);
  if (supervisor == nullptr) return {grpc::UNAUTHENTICATED, "this socket needs an unused $DRPC_WORKER_TOKEN"};

  const absl::StatusOr<std::shared_ptr<Member>> member = Greet(*context, *stream);
  if (!member.ok()) return wire::ToGrpc(member.status());
  if (absl::Status admitted = supervisor->Admit(token, *member); !admitted.ok()) return wire::ToGrpc(admitted);
  Converse(supervisor->pool(), *member, *stream);
  return grpc::Status::OK;
}

}  // namespace drpc
