#include "client/worker/deployed.h"

#include <grpcpp/channel.h>

#include <utility>

#include "client/streams/dead_letters.h"
#include "client/wire/defaults.h"
#include "client/worker/protocol.h"
#include "client/worker/remote_store.h"
#include "drpc/v1/worker_state.grpc.pb.h"
#include "trident/error.h"
#include "trident/text/message.h"

namespace drpc {
namespace {

v1::StreamList ListOf(const Streams& streams) {
  v1::StreamList list;
  for (v1::StreamStatus& status : streams.Describe()) *list.add_streams() = std::move(status);
  return list;
}

void Push(Streams& streams, const v1::StateNote& order, const std::shared_ptr<wire::Exchange>& server) try {
  streams.Push(order.push(), [server, id = order.id()](const absl::StatusOr<size_t>& rows) {
    if (!rows.ok()) return server->Answer(id, rows.status());
    v1::StateAnswer answer;
    answer.set_rows(*rows);
    server->Answer(id, std::move(answer));
  });
} catch (...) {
  server->Answer(order.id(), trident::CurrentFailure(""));
}

}  // namespace

Deployed::Deployed(Target server, trident::Engine& engine, std::function<void()> on_lost)
    : server_(std::move(server)),
      engine_(engine),
      on_lost_(std::move(on_lost)),
      exchange_(std::make_shared<wire::Exchange>(absl::UnavailableError("the worker has lost its server"))) {}

Deployed::~Deployed() {
  StopStreams();
  context_.TryCancel();
  if (reader_.joinable()) reader_.join();
}

absl::Status Deployed::Open(trident::CompiledTopology& topology) try {
  trident::OpenOptions options{.check_positions = wire::Variable(wire::kResumedVariable).empty(),
                               .dead_letters = DeadLettersIn(wire::Variable(wire::kDeadLettersVariable))};
  absl::Status opened =
      OpenRemotely(topology, std::move(options), engine_.options().collide_hashes, [this] { return Connect(); });
  if (!opened.ok()) return opened;
  if (topology.streams().empty()) {
    return topology.functions().empty() ? absl::InvalidArgumentError("the topology has no function and no stream")
                                        : absl::OkStatus();
  }
  const std::shared_ptr<Streams> streams = StreamsOf(topology, nullptr);
  {
    const std::lock_guard lock(mutex_);
    streams_ = streams;
  }
  v1::StateNote note;
  *note.mutable_offer_streams() = ListOf(*streams);
  Connect()->Ask(std::move(note));
  return absl::OkStatus();
} catch (const trident::Error&) {
  return trident::CurrentFailure("");
}

std::shared_ptr<wire::Exchange> Deployed::Connect() {
  if (reader_.joinable()) return exchange_;
  server_.endpoint.Authorize(context_);
  reader_ = std::thread([this] {
    const auto stub = v1::WorkerState::NewStub(server_.connect());
    const auto stream = stub->Share(&context_);
    exchange_->Run(*stream, context_, [this](v1::StateNote& order) { Obey(order); });
    stream->Finish();
    on_lost_();
  });
  return exchange_;
}

// Nothing here may wait for the store, whose answers come on this thread.
void Deployed::Obey(v1::StateNote& order) {
  const std::lock_guard lock(mutex_);
  if (streams_ == nullptr) throw trident::Error("the program has no streams");
  if (order.has_push()) {
    return engine_.Offload(
        [streams = streams_, order = std::move(order), server = exchange_] { Push(*streams, order, server); });
  }
  if (order.has_start_streams() || order.has_stop_streams()) return Change(order.id(), order.has_start_streams());
  v1::StateAnswer answer;
  *answer.mutable_streams() = ListOf(*streams_);
  exchange_->Answer(order.id(), std::move(answer));
}

void Deployed::Change(uint64_t id, bool start) {
  // The end of the connection, which is near, is then the answer.
  if (stopped_) return;
  change_ = std::jthread([this, id, start, before = std::move(change_)](const std::stop_token& superseded) mutable {
    before = {};
    start ? streams_->Start([&] { return superseded.stop_requested(); }) : streams_->Stop();
    exchange_->Answer(id, absl::OkStatus());
  });
}

void Deployed::StopStreams() {
  std::unique_lock lock(mutex_);
  stopped_ = true;
  std::jthread change = std::move(change_);
  lock.unlock();
  change = {};
  if (streams_ != nullptr) streams_->Stop();
}

}  // namespace drpc
