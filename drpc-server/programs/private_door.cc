#include "drpc-server/programs/private_door.h"

#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <chrono>
#include <limits>

#include "absl/strings/strip.h"
#include "client/wire/transport.h"
#include "drpc-server/gateway/secret.h"
#include "drpc-server/programs/store_user.h"

namespace drpc {
namespace {

constexpr std::chrono::milliseconds kPollTime(100);

std::string TokenOf(const grpc::ServerContext& context) {
  const auto header = context.client_metadata().find("authorization");
  if (header == context.client_metadata().end()) return "";
  return std::string(absl::StripPrefix({header->second.data(), header->second.size()}, "Bearer "));
}

grpc::Status Stranger() { return {grpc::UNAUTHENTICATED, "this socket needs an unused $DRPC_WORKER_TOKEN"}; }

}  // namespace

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
  builder.RegisterService(&door->state_service_);
  door->queue_ = builder.AddCompletionQueue();
  door->server_ = builder.BuildAndStart();
  if (door->server_ == nullptr) return absl::UnavailableError("cannot listen on a Unix socket for programs");
  door->poller_ = std::jthread([self = door.get()](const std::stop_token& stop) { self->Poll(stop); });
  return door;
}

PrivateDoor::~PrivateDoor() {
  if (server_ != nullptr) server_->Shutdown(std::chrono::system_clock::now());
  poller_.request_stop();
  if (queue_ != nullptr) queue_->Shutdown();
}

std::shared_ptr<void> PrivateDoor::Listen() {
  const std::lock_guard lock(mutex_);
  ++listeners_;
  wanted_.notify_one();
  return {nullptr, [this](void* /*nothing*/) {
            const std::lock_guard ending(mutex_);
            --listeners_;
          }};
}

// All of a process's threads that wait in gRPC take turns to poll its sockets, so an idle one slows every call. With
// this queue, on which nothing ever arrives, gRPC adds none of its own. An attached stream polls as it reads.
void PrivateDoor::Poll(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (wanted_.wait(lock, stop, [this] { return listeners_ != 0; })) {
    lock.unlock();
    void* tag = nullptr;
    bool ok = false;
    queue_->AsyncNext(&tag, &ok, std::chrono::system_clock::now() + kPollTime);
    lock.lock();
  }
}

void PrivateDoor::Add(const std::shared_ptr<Supervisor>& supervisor) {
  const std::lock_guard lock(mutex_);
  std::erase_if(supervisors_, [](const std::weak_ptr<Supervisor>& known) { return known.expired(); });
  supervisors_.push_back(supervisor);
}

std::shared_ptr<Supervisor> PrivateDoor::IssuerOf(const std::string& token) {
  std::unique_lock lock(mutex_);
  const std::vector<std::weak_ptr<Supervisor>> supervisors = supervisors_;
  lock.unlock();
  for (const std::weak_ptr<Supervisor>& known : supervisors) {
    if (std::shared_ptr<Supervisor> supervisor = known.lock(); supervisor && supervisor->Expects(token)) {
      return supervisor;
    }
  }
  return nullptr;
}

grpc::Status PrivateDoor::Attach(grpc::ServerContext* context, WorkerStream* stream) {
  const std::string token = TokenOf(*context);
  const std::shared_ptr<Supervisor> supervisor = IssuerOf(token);
  if (supervisor == nullptr) return Stranger();

  const absl::StatusOr<std::shared_ptr<Member>> member = Greet(*context, *stream, supervisor->streams().any());
  if (!member.ok()) return wire::ToGrpc(member.status());
  if (absl::Status admitted = supervisor->Admit(token, *member); !admitted.ok()) return wire::ToGrpc(admitted);
  supervisor->streams().OnAttached();
  Converse(supervisor->pool(), *member, *stream);
  return grpc::Status::OK;
}

grpc::Status PrivateDoor::Share(grpc::ServerContext& context, StateStream& stream) {
  const std::string token = TokenOf(context);
  const std::shared_ptr<Supervisor> supervisor = IssuerOf(token);
  if (supervisor == nullptr) return Stranger();
  absl::StatusOr<std::shared_ptr<trident::Store>> store = supervisor->LendStore(token);
  if (!store.ok()) return wire::ToGrpc(store.status());

  const auto process = std::make_shared<wire::Exchange>(ProgramStreams::Died());
  StoreUser user(*std::move(store), process);
  process->Run(stream, context, [&](const v1::StateNote& note) {
    if (!note.has_offer_streams()) return user.Handle(note);
    supervisor->streams().Join(process, note.offer_streams(),
                               [supervisor, token] { supervisor->Kill(token, "did not stop its streams in time"); });
    process->Answer(note.id(), absl::OkStatus());
  });
  // Only now has its last commit been applied, from which the next process goes on.
  supervisor->streams().Leave(process);
  return grpc::Status::OK;
}

}  // namespace drpc
