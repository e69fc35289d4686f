#include "drpc-server/workers/outside.h"

#include <utility>

#include "absl/strings/str_replace.h"
#include "client/wire/transport.h"
#include "drpc-server/gateway/failure.h"
#include "drpc-server/grpc/caller.h"
#include "trident/text.h"

namespace drpc {
namespace {

// No deployment can have this name.
constexpr const char* kHolder = "(attached workers)";

std::string NameOf(const v1::WorkerHello& hello, const grpc::ServerContext& context) {
  const std::string address =
      absl::StrReplaceAll(context.peer(), {{"ipv4:", ""}, {"ipv6:", ""}, {"%5B", "["}, {"%5D", "]"}});
  return "worker " + (hello.name().empty() ? "" : trident::Quote(hello.name()) + " ") + "at " + address;
}

}  // namespace

OutsideWorkers::OutsideWorkers(Gateway& gateway, WorkerTiming timing) : gateway_(gateway) {
  // Nobody is known to be bringing another worker.
  timing.vacancy = {};
  pool_ = std::make_shared<Pool>(gateway.engine(), timing);
}

grpc::Status OutsideWorkers::Attach(grpc::ServerContext* context, WorkerStream* stream) {
  return wire::ToGrpc(Serve(*context, *stream));
}

absl::Status OutsideWorkers::Serve(grpc::ServerContext& context, WorkerStream& stream) {
  const absl::StatusOr<std::string> caller = CallerOf(gateway_.access(), context);
  if (!caller.ok()) return caller.status();
  if (caller->empty()) {
    return absl::UnauthenticatedError("a worker needs the admin token, or that of a name on a `serve` list");
  }
  const absl::StatusOr<std::shared_ptr<Member>> greeted = Greet(context, stream);
  if (!greeted.ok()) return greeted.status();
  Member& member = **greeted;
  for (const v1::WorkerFunction& function : member.hello.functions()) {
    if (absl::Status allowed = gateway_.access().CheckServe(*caller, function.name()); !allowed.ok()) return allowed;
  }
  member.name = NameOf(member.hello, context);
  if (absl::Status admitted = Admit(member); !admitted.ok()) return admitted;
  Converse(pool_, *greeted, stream);
  Depart(member);
  return absl::OkStatus();
}

absl::Status OutsideWorkers::Admit(Member& member) {
  const std::lock_guard lock(mutex_);
  if (closed_ || gateway_.draining()) return ShuttingDown();
  Names names = names_;
  for (const v1::WorkerFunction& function : member.hello.functions()) {
    Name& name = names[function.name()];
    if (name.function == nullptr) name.function = pool_->Serve(function.name(), function.writes_state(), nullptr);
    ++name.workers;
  }
  return Install(std::move(names), &member);
}

void OutsideWorkers::Depart(const Member& member) {
  const std::lock_guard lock(mutex_);
  const trident::Deadline now = trident::Clock::now();
  for (const v1::WorkerFunction& function : member.hello.functions()) {
    Name& name = names_.at(function.name());
    --name.workers;
    name.left_at = now;
  }
  gateway_.engine().At(now + pool_->timing().name_kept, [weak = weak_from_this(), now] {
    if (const std::shared_ptr<OutsideWorkers> self = weak.lock()) self->ReleaseNames(now);
  });
}

void OutsideWorkers::ReleaseNames(trident::Deadline time) {
  const std::lock_guard lock(mutex_);
  if (closed_) return;
  Names names = names_;
  const auto idle = [&](const auto& entry) { return entry.second.workers == 0 && entry.second.left_at <= time; };
  // Nobody else can hold the names that remain.
  if (std::erase_if(names, idle) != 0) Install(std::move(names), nullptr).IgnoreError();
}

absl::Status OutsideWorkers::Install(Names names, Member* joining) {
  Functions functions;
  for (const auto& [name, held] : names) functions[name] = held.function;
  return gateway_.Install(kHolder, functions, [&](trident::Dispatcher& /*dispatcher*/) {
    if (joining != nullptr) pool_->Join(*joining);
    names_ = std::move(names);
    return absl::OkStatus();
  });
}

void OutsideWorkers::Close() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
  pool_->Close();
}

}  // namespace drpc
