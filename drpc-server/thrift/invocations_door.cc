#include <utility>

#include "drpc-server/gateway/failure.h"
#include "drpc-server/thrift/doors.h"
#include "drpc-server/thrift/polled_functions.h"
#include "drpc-server/thrift/session.h"
#include "storm/DistributedRPCInvocations.h"

namespace drpc::thrift {
namespace {

constexpr std::string_view kHint = "this is the invocations port, for topologies, and calls go to the Thrift port";

absl::Status StatusOf(const storm::DRPCFailure& error) {
  switch (error.__isset.type ? error.type : storm::DRPCExceptionType::FAILED_REQUEST) {
    case storm::DRPCExceptionType::SERVER_TIMEOUT:
      return Fail(Failure::kDeadlinePassed, error.msg);
    case storm::DRPCExceptionType::SERVER_SHUTDOWN:
      return Fail(Failure::kUnavailable, error.msg);
    case storm::DRPCExceptionType::INTERNAL_ERROR:
      return absl::InternalError(error.msg);
    default:
      return Fail(Failure::kFunctionFailed, error.msg);
  }
}

class InvocationsSession final : public Session {
 public:
  InvocationsSession(tcp::Connection& connection, tcp::Inflow& inflow, size_t max_reply_bytes,
                     PolledFunctions& functions)
      : Session(connection, inflow, {max_reply_bytes, "max-reply-bytes"}), functions_(functions) {}

 private:
  // This is what a spout does with a frame that is too long for it.
  void OnReset() override {
    functions_.Finish(just_fetched_, Fail(Failure::kUnavailable,
                                          "the Storm topology hung up before it had read the call; the argument may be "
                                          "over its drpc.max_buffer_size"));
  }

  void Serve(const std::string& method, Protocol& input, size_t /*size*/) override {
    just_fetched_.clear();
    connection().Send(method == "fetchRequest"    ? Fetch(input)
                      : method == "result"        ? Succeed(input)
                      : method == "failRequest"   ? FailWithoutCause(input)
                      : method == "failRequestV2" ? FailWithCause(input)
                                                  : NoSuchMethod(kHint));
  }

  // The caller hears of a result that is too long. The topology does not, as Trident's would never connect again.
  void Refuse(const std::string& method, Protocol& input, const absl::Status& why) override {
    if (method != "result" && method != "failRequestV2") {
      connection().Send({.last = true});
      return;
    }
    storm::DistributedRPCInvocations_failRequest_args start;
    try {
      start.read(&input);
    } catch (const apache::thrift::TException&) {
      // The id comes before the string that is cut short.
    }
    connection().Send(Finish(start.id, why));
  }

  tcp::Output Fetch(Protocol& input) {
    storm::DistributedRPCInvocations_fetchRequest_args args;
    args.read(&input);
    absl::StatusOr<PolledFunctions::Request> request = functions_.Fetch(args.functionName, presence_);
    storm::DistributedRPCInvocations_fetchRequest_result result;
    if (request.ok()) {
      result.success.request_id = just_fetched_ = request->id;
      result.success.func_args = std::move(request->args);
      result.__isset.success = true;
    } else {
      result.aze.msg = std::string(request.status().message());
      result.__isset.aze = true;
    }
    return Reply(result);
  }

  tcp::Output Succeed(Protocol& input) {
    storm::DistributedRPCInvocations_result_args args;
    args.read(&input);
    return Finish(args.id, trident::Reply{std::move(args.result)});
  }

  tcp::Output FailWithoutCause(Protocol& input) {
    storm::DistributedRPCInvocations_failRequest_args args;
    args.read(&input);
    return Finish(args.id, Fail(Failure::kFunctionFailed, "Request failed in the Storm topology, which gave no cause"));
  }

  tcp::Output FailWithCause(Protocol& input) {
    storm::DistributedRPCInvocations_failRequestV2_args args;
    args.read(&input);
    return Finish(args.id, StatusOf(args.e));
  }

  // The three methods that end a call have the same empty result.
  tcp::Output Finish(const std::string& id, absl::StatusOr<trident::Reply> result) {
    functions_.Finish(id, std::move(result));
    return Reply(storm::DistributedRPCInvocations_result_result());
  }

  PolledFunctions& functions_;
  // The id in the latest answer.
  std::string just_fetched_;
  std::shared_ptr<const void> presence_ = std::make_shared<bool>();
};

}  // namespace

absl::StatusOr<std::unique_ptr<Door>> OpenInvocationsDoor(tcp::Network& network, Gateway& gateway,
                                                          const ServerOptions& options) {
  const auto functions = std::make_shared<PolledFunctions>(gateway, options.invocations_grace);
  const size_t limit = options.engine.max_reply_bytes;
  return network.Listen({.protocol = "invocations",
                         .host = options.host,
                         .port = options.invocations_port,
                         .new_session = [&network, functions, limit](tcp::Connection& connection) {
                           return std::make_unique<InvocationsSession>(connection, network.inflow(), limit, *functions);
                         }});
}

}  // namespace drpc::thrift
