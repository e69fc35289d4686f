#include "drpc-server/workers/session.h"

#include <set>
#include <string_view>
#include <thread>

#include "client/worker/protocol.h"
#include "drpc-server/workers/nested_calls.h"
#include "trident/text.h"

namespace drpc {
namespace {

constexpr size_t kLongestName = 256;
constexpr int kMaxFunctions = 10'000;

absl::Status Check(const v1::WorkerHello& hello, bool has_streams) {
  if ((hello.functions().empty() && !has_streams) || hello.functions_size() > kMaxFunctions) {
    return absl::InvalidArgumentError("a worker's first message must be a hello with from 1 to " +
                                      std::to_string(kMaxFunctions) + " functions");
  }
  std::set<std::string_view> names;
  for (const v1::WorkerFunction& function : hello.functions()) {
    const std::string& name = function.name();
    if (name.empty() || name.size() > kLongestName) {
      return absl::InvalidArgumentError("the function's name " + trident::Quote(name) + " must have from 1 to " +
                                        std::to_string(kLongestName) + " bytes");
    }
    if (!names.insert(name).second) {
      return absl::InvalidArgumentError("the worker lists function " + trident::Quote(name) + " twice");
    }
  }
  return absl::OkStatus();
}

void Send(Pool& pool, Member& member, WorkerStream& stream) {
  v1::ToWorker message;
  message.mutable_welcome()->set_heartbeat_ms(pool.timing().heartbeat.count());
  message.mutable_welcome()->set_max_reply_bytes(pool.engine().options().max_reply_bytes);
  while (stream.Write(message)) {
    wire::Recycle(message, message.GetCachedSize());
    if (!pool.NextMessage(member, message)) return;
  }
}

}  // namespace

absl::StatusOr<std::shared_ptr<Member>> Greet(grpc::ServerContext& context, WorkerStream& stream, bool has_streams) {
  v1::FromWorker first;
  stream.Read(&first);
  if (absl::Status valid = Check(first.hello(), has_streams && first.has_hello()); !valid.ok()) return valid;
  auto member = std::make_shared<Member>();
  member->hello = first.hello();
  member->disconnect = [&context] { context.TryCancel(); };
  return member;
}

void Converse(const std::shared_ptr<Pool>& pool, const std::shared_ptr<Member>& member, WorkerStream& stream) {
  std::thread sender([&] { Send(*pool, *member, stream); });
  const auto nested = std::make_shared<NestedCalls>(pool, member);
  for (v1::FromWorker message; stream.Read(&message);) {
    nested->Receive(message);
    pool->Receive(*member, message);
  }
  nested->CancelAll();
  pool->Leave(*member);
  // A worker that has closed its side, but does not read, would hold up the sender for good.
  if (member->state != Member::State::kDrained) member->disconnect();
  sender.join();
}

}  // namespace drpc
