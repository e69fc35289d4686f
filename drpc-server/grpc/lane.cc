#include "drpc-server/grpc/lane.h"

#include <utility>

#include "client/wire/transport.h"
#include "drpc-server/gateway/failure.h"
#include "drpc-server/grpc/caller.h"
#include "drpc-server/grpc/reply_rows.h"
#include "trident/trace.h"

namespace drpc {
namespace {

// gRPC parks a call for which nobody is waiting, so this number bounds nothing: it only saves that detour.
constexpr int kAwaitedCalls = 64;

}  // namespace

Lane::~Lane() {
  queue_->Shutdown();
  if (thread_.joinable()) {
    thread_.join();
  } else {
    Serve();
  }
}

void Lane::Start() {
  for (int i = 0; i < kAwaitedCalls; ++i) AwaitUnaryCall(*this);
  AwaitCallStream(*this);
  thread_ = std::thread([this] { Serve(); });
}

void Lane::Serve() {
  void* tag = nullptr;
  bool ok = false;
  while (queue_->Next(&tag, &ok)) static_cast<wire::Event*>(tag)->Happen(ok);
}

void Lane::Close(trident::Deadline deadline) {
  std::unique_lock lock(mutex_);
  closing_ = true;
  for (Stream* stream : streams_) stream->Close();
  emptied_.wait_until(lock, deadline, [this] { return rpcs_ == 0; });
}

void Lane::Enter(Stream* stream) {
  const std::lock_guard lock(mutex_);
  ++rpcs_;
  if (stream == nullptr) return;
  streams_.insert(stream);
  if (closing_) stream->Close();
}

void Lane::Leave(Stream* stream) {
  const std::lock_guard lock(mutex_);
  if (stream != nullptr) streams_.erase(stream);
  if (--rpcs_ == 0 && closing_) emptied_.notify_all();
}

absl::StatusOr<std::string> Lane::Identify(const grpc::ServerContext& context) const {
  return gateway_.access().restricts_calls() ? CallerOf(gateway_.access(), context) : std::string();
}

trident::Cancel Lane::Dispatch(const absl::StatusOr<std::string>& caller, wire::Request&& request,
                               trident::Deadline arrived, trident::Done done) {
  if (!caller.ok() || request.skipped_bytes != 0) {
    done(gateway_.Refuse(request.function, request.call,
                         caller.ok() ? gateway_.CheckArgsSize(request.skipped_bytes) : caller.status()));
    return nullptr;
  }
  if (!caller->empty()) request.call.caller = *caller;
  return gateway_.Dispatch(request.function, std::move(request.call), std::move(done), request.terms, arrived);
}

wire::Response Lane::Respond(absl::StatusOr<trident::Reply>&& result) const {
  using Kind = wire::Response::Kind;
  if (!result.ok()) {
    return {.kind = Kind::kError,
            .payload = std::string(result.status().message()),
            .code = result.status().code(),
            .send_elsewhere = Classify(result.status()) == Failure::kShuttingDown,
            .not_begun = MayPassElsewhere(Classify(result.status())),
            .request_id = trident::RequestIdOf(result.status())};
  }
  if (!result->rows) return {.kind = result->bytes ? Kind::kBytes : Kind::kText, .payload = std::move(result->text)};
  absl::StatusOr<std::string> rows = EncodeReplyRows(*result->rows, gateway_.engine().options().max_reply_bytes);
  if (!rows.ok()) return Respond(rows.status());
  return {.kind = Kind::kRows, .payload = *std::move(rows)};
}

}  // namespace drpc
