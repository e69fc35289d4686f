#include "client/library/link.h"

#include <grpcpp/channel.h>

#include <utility>

#include "absl/strings/numbers.h"
#include "client/wire/deadlines.h"

namespace drpc {

class Link::LoneCall {
 public:
  LoneCall(Link& link, uint64_t id, const grpc::ByteBuffer& request, trident::Deadline deadline)
      : link_(link), id_(id) {
    context_.set_deadline(gpr_convert_clock_type(wire::ToTimespec(deadline), GPR_CLOCK_REALTIME));
    link.endpoint_.Authorize(context_);
    rpc_ = link.stub_.PrepareUnaryCall(&context_, "/drpc.v1.Drpc/Execute", request, &link.queue_);
    rpc_->StartCall();
    rpc_->Finish(&message_, &status_, finished_.tag());
  }

  void Cancel() { context_.TryCancel(); }

 private:
  void OnFinished(bool /*ok*/) {
    wire::Response response;
    if (status_.ok() && !(message_.Valid() && wire::Reader(message_).Read(response))) {
      status_ = {grpc::INTERNAL, "the server's reply is malformed"};
    }
    const absl::Status status = wire::FromGrpc(status_);
    bool lost = false;
    if (!status.ok()) {
      const auto& trailers = context_.GetServerTrailingMetadata();
      const auto begun = trailers.find(wire::kBegun);
      const bool answered = begun != trailers.end();
      const bool unsent = !answered && status_.error_message().starts_with("failed to connect to all addresses");
      lost = !answered && !unsent && (absl::IsUnavailable(status) || absl::IsCancelled(status));
      response = {.payload = status_.error_message(),
                  .code = status.code(),
                  .send_elsewhere = unsent || trailers.contains(wire::kSendElsewhere),
                  .not_begun = answered && begun->second == "no"};
      if (const auto id = trailers.find(wire::kRequestId); id != trailers.end()) {
        response.request_id.assign(id->second.data(), id->second.size());
      }
    }
    response.id = id_;
    Link& link = link_;
    link.alone_.erase(response.id);
    if (lost) return link.listener_.OnLost(link, response.id, status);
    link.listener_.OnResponse(link, std::move(response));
  }

  Link& link_;
  uint64_t id_;
  grpc::ClientContext context_;
  std::unique_ptr<grpc::GenericClientAsyncResponseReader> rpc_;
  grpc::ByteBuffer message_;
  grpc::Status status_;
  wire::EventOf<LoneCall> finished_{this, &LoneCall::OnFinished};
};

Link::Link(wire::Endpoint endpoint, wire::Haste haste, grpc::CompletionQueue& queue, Listener& listener)
    : endpoint_(std::move(endpoint)), queue_(queue), listener_(listener), stub_(endpoint_.Connect(haste)) {
  endpoint_.Authorize(context_);
  stream_ = stub_.PrepareCall(&context_, "/drpc.v1.Drpc/ExecuteStream", &queue);
  stream_->StartCall(started_.tag());
}

Link::~Link() = default;

void Link::OnStarted(bool ok) {
  if (!ok) return End();
  stream_->ReadInitialMetadata(headers_.tag());
}

void Link::OnHeaders(bool ok) {
  if (!ok) return End();
  quiet_ticks_ = 0;
  const auto& headers = context_.GetServerInitialMetadata();
  const auto limit = headers.find(wire::kMaxArgsBytes);
  opened_ = limit != headers.end() && absl::SimpleAtoi({limit->second.data(), limit->second.size()}, &max_args_bytes_);
  stream_->Read(&replies_, read_.tag());
}

void Link::OnRead(bool ok) {
  if (!ok) return End();
  quiet_ticks_ = 0;
  grpc::ByteBuffer replies;
  replies.Swap(&replies_);
  stream_->Read(&replies_, read_.tag());

  wire::Reader reader(replies);
  while (true) {
    wire::Response response;
    const wire::Reader::Item item = reader.Next(response);
    if (item == wire::Reader::Item::kMalformed) context_.TryCancel();
    if (item != wire::Reader::Item::kEntry) return;
    listener_.OnResponse(*this, std::move(response));
  }
}

Link::Pulse Link::Tick() {
  ++quiet_ticks_;
  if (quiet_ticks_ == kPingTicks && open()) batch_.AddPing();
  if (quiet_ticks_ == kSilentTicks) return Pulse::kSilent;
  return quiet_ticks_ == kDeadTicks ? Pulse::kDead : Pulse::kUnchanged;
}

void Link::SendBatch() {
  writing_ = true;
  stream_->Write(batch_.Take(), written_.tag());
}

// A failed write needs no handling, as the read fails too.
void Link::OnWritten(bool /*ok*/) { writing_ = false; }

void Link::End() {
  ending_ = true;
  stream_->Finish(&status_, finished_.tag());
}

void Link::OnFinished(bool /*ok*/) {
  ended_ = true;
  listener_.OnEnded(*this, wire::FromGrpc(status_));
}

void Link::SendAlone(uint64_t id, const grpc::ByteBuffer& request, trident::Deadline deadline) {
  if (!alone_.contains(id)) alone_.emplace(id, std::make_unique<LoneCall>(*this, id, request, deadline));
}

void Link::CancelAlone(uint64_t id) {
  if (const auto found = alone_.find(id); found != alone_.end()) found->second->Cancel();
}

void Link::Abort() {
  context_.TryCancel();
  for (auto& entry : alone_) entry.second->Cancel();
}

}  // namespace drpc
