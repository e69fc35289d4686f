#include <utility>

#include "drpc-server/gateway/failure.h"
#include "drpc-server/thrift/doors.h"
#include "drpc-server/thrift/session.h"
#include "storm/DistributedRPC.h"
#include "trident/column.h"
#include "trident/text.h"

namespace drpc::thrift {
namespace {

constexpr std::string_view kHint = "this port takes calls, and topologies poll the invocations port";

storm::DRPCExceptionType::type TypeOf(Failure failure) {
  if (failure == Failure::kDeadlinePassed) return storm::DRPCExceptionType::SERVER_TIMEOUT;
  const bool unavailable =
      failure == Failure::kShuttingDown || failure == Failure::kDeclined || failure == Failure::kUnavailable;
  return unavailable ? storm::DRPCExceptionType::SERVER_SHUTDOWN : storm::DRPCExceptionType::FAILED_REQUEST;
}

storm::DistributedRPC_execute_result ResultOf(absl::StatusOr<trident::Reply>&& reply) {
  // Java would replace the bytes that it cannot decode, and say nothing.
  if (reply.ok() && reply->bytes && !trident::IsUtf8(reply->text)) {
    reply = absl::InvalidArgumentError("the reply is binary data, and Thrift's is text; call over gRPC or HTTP");
  }
  storm::DistributedRPC_execute_result result;
  if (reply.ok()) {
    result.success = std::move(reply->text);
    result.__isset.success = true;
    return result;
  }
  const Failure failure = Classify(reply.status());
  if (failure == Failure::kUnauthenticated || failure == Failure::kNotAllowed) {
    result.aze.msg = std::string(reply.status().message()) + "; a Thrift caller is always anonymous";
    result.__isset.aze = true;
  } else {
    result.e.msg = std::string(reply.status().message());
    result.e.__set_type(TypeOf(failure));
    result.__isset.e = true;
  }
  return result;
}

class CallSession final : public Session {
 public:
  CallSession(tcp::Connection& connection, tcp::Inflow& inflow, Gateway& gateway)
      : Session(connection, inflow, {gateway.limits().max_args_bytes, "max-args-bytes"}), gateway_(gateway) {}

 private:
  void Serve(const std::string& method, Protocol& input, size_t size) override {
    if (method != "execute") {
      connection().Send(NoSuchMethod(kHint));
      return;
    }
    storm::DistributedRPC_execute_args args;
    args.funcArgs.reserve(size + trident::kTextPadding);
    args.read(&input);
    trident::Done done = [self = std::shared_ptr<CallSession>(connection().Pause(), this)](auto&& reply) {
      self->connection().Answer(self->Reply(ResultOf(std::forward<decltype(reply)>(reply))));
    };
    connection().OnLoss(gateway_.Dispatch(args.functionName, {.args = std::move(args.funcArgs)}, std::move(done)));
  }

  void Refuse(const std::string& method, Protocol& /*input*/, const absl::Status& why) override {
    connection().Send(method == "execute" ? Reply(ResultOf(gateway_.Refuse("", {}, why))) : NoSuchMethod(kHint));
  }

  Gateway& gateway_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Door>> OpenCallDoor(tcp::Network& network, Gateway& gateway,
                                                   const ServerOptions& options) {
  return network.Listen({.protocol = "thrift",
                         .host = options.host,
                         .port = options.thrift_port,
                         .new_session = [&](tcp::Connection& connection) {
                           return std::make_unique<CallSession>(connection, network.inflow(), gateway);
                         }});
}

}  // namespace drpc::thrift
