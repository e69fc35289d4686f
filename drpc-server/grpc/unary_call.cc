// Drpc.Execute.
#include <grpcpp/server_context.h>
#include <grpcpp/support/async_unary_call.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "client/wire/transport.h"
#include "drpc-server/grpc/lane.h"
#include "trident/trace.h"

namespace drpc {
namespace {

trident::Deadline DeadlineOf(const grpc::ServerContext& context) {
  const gpr_timespec deadline = context.raw_deadline();
  if (gpr_time_cmp(deadline, gpr_inf_future(deadline.clock_type)) == 0) return trident::kNoDeadline;
  const gpr_timespec left = gpr_time_sub(deadline, gpr_now(deadline.clock_type));
  return trident::Clock::now() +
         std::min<std::chrono::seconds>(std::chrono::seconds(left.tv_sec), wire::kLongestTimeout) +
         std::chrono::nanoseconds(left.tv_nsec);
}

// Owns itself until its answer has been sent and gRPC has said that the RPC is over.
class UnaryCall {
 public:
  explicit UnaryCall(Lane& lane) : lane_(lane) {
    context_.AsyncNotifyWhenDone(over_.tag());
    lane.service().RequestExecute(&context_, &message_, &responder_, lane.queue(), lane.queue(), arrived_.tag());
  }

 private:
  void OnArrived(bool ok) {
    if (!ok) {
      delete this;
      return;
    }
    AwaitUnaryCall(lane_);
    lane_.Enter(nullptr);
    wire::Request request;
    if (!message_.Valid() || !wire::Reader(message_, lane_.limits().max_args_bytes).Read(request)) {
      Answer(absl::InvalidArgumentError("the message is not a drpc.v1.ExecuteRequest"));
      return;
    }
    message_.Clear();
    request.call.deadline = DeadlineOf(context_);
    const auto header = context_.client_metadata().find(wire::kTraceparent);
    if (header != context_.client_metadata().end() && request.call.trace.parent_id == 0) {
      trident::ReadTraceparent({header->second.data(), header->second.size()}, request.call.trace);
    }
    cancel_ = lane_.Dispatch(lane_.Identify(context_), std::move(request), trident::Clock::now(),
                             [this](absl::StatusOr<trident::Reply>&& result) { Answer(std::move(result)); });
  }

  // On any thread.
  void Answer(absl::StatusOr<trident::Reply>&& result) {
    wire::Response response = lane_.Respond(std::move(result));
    if (response.code != absl::StatusCode::kOk) {
      if (response.send_elsewhere) context_.AddTrailingMetadata(wire::kSendElsewhere, "1");
      context_.AddTrailingMetadata(wire::kBegun, response.not_begun ? "no" : "yes");
      if (!response.request_id.empty()) context_.AddTrailingMetadata(wire::kRequestId, response.request_id);
      responder_.FinishWithError({static_cast<grpc::StatusCode>(response.code), response.payload}, sent_.tag());
      return;
    }
    wire::Writer writer;
    writer.Write(std::move(response));
    responder_.Finish(writer.Take(), grpc::Status::OK, sent_.tag());
  }

  void OnOver(bool ok) {
    if (cancel_ && context_.IsCancelled()) cancel_(absl::CancelledError("the caller cancelled the call"));
    Release(ok);
  }

  void Release(bool /*ok*/) {
    if (--events_due_ > 0) return;
    lane_.Leave(nullptr);
    delete this;
  }

  Lane& lane_;
  grpc::ServerContext context_;
  grpc::ByteBuffer message_;
  grpc::ServerAsyncResponseWriter<grpc::ByteBuffer> responder_{&context_};
  trident::Cancel cancel_;
  int events_due_ = 2;
  wire::EventOf<UnaryCall> arrived_{this, &UnaryCall::OnArrived};
  wire::EventOf<UnaryCall> over_{this, &UnaryCall::OnOver};
  wire::EventOf<UnaryCall> sent_{this, &UnaryCall::Release};
};

}  // namespace

void AwaitUnaryCall(Lane& lane) { new UnaryCall(lane); }

}  // namespace drpc
