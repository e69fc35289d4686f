#include "drpc-server/monitor/profile.h"

#include <algorithm>
#include <future>
#include <utility>

#include "client/wire/messages.h"
#include "client/wire/reports.h"
#include "drpc-server/grpc/reply_rows.h"
#include "trident/trace.h"

namespace drpc {
namespace {

using std::chrono::microseconds;

// How soon a caller that has gone is noticed.
constexpr std::chrono::milliseconds kPatience(100);
// A late call is answered before its work has stopped, which is when its figures come.
constexpr std::chrono::seconds kTimeToStop(1);

trident::Call CallOf(const v1::ProfileRequest& request) {
  trident::Call call{.args = request.has_data() ? request.data() : request.args(),
                     .bytes = request.has_data(),
                     .typed_rows = request.typed_rows(),
                     .caller = std::string(kAdmin),
                     .trace = {trident::NewRequestId()}};
  trident::ReadTraceparent(request.traceparent(), call.trace);
  const uint64_t timeout_us = std::min<uint64_t>(request.timeout_us(), microseconds(wire::kLongestTimeout).count());
  if (timeout_us != 0) call.deadline = trident::Clock::now() + microseconds(timeout_us);
  return call;
}

absl::Status SetOutput(trident::Reply&& reply, size_t limit, v1::ProfileResponse& response) {
  if (reply.rows) {
    absl::StatusOr<std::string> rows = EncodeReplyRows(*reply.rows, limit);
    if (!rows.ok()) return rows.status();
    response.set_rows(*std::move(rows));
  } else if (reply.bytes) {
    response.set_data(std::move(reply.text));
  } else {
    response.set_result(std::move(reply.text));
  }
  return absl::OkStatus();
}

}  // namespace

v1::ProfileResponse ProfileCall(const Survey& survey, const v1::ProfileRequest& request, const Abandoned& abandoned) {
  v1::ProfileResponse response;
  trident::Call call = CallOf(request);
  response.set_request_id(trident::FormatRequestId(call.trace.request_id));

  const auto released = std::make_shared<std::promise<trident::PlanReport>>();
  std::future<trident::PlanReport> figures = released->get_future();
  const auto report = std::make_shared<trident::PlanReport>();
  call.profile = {report.get(), [report, released](trident::PlanReport* /*report*/) { released->set_value(*report); }};

  std::promise<absl::StatusOr<trident::Reply>> answered;
  std::future<absl::StatusOr<trident::Reply>> answer = answered.get_future();
  const trident::Deadline started = trident::Clock::now();
  trident::Cancel cancel =
      survey.gateway().Dispatch(request.function(), std::move(call),
                                [answered = std::move(answered)](absl::StatusOr<trident::Reply> result) mutable {
                                  answered.set_value(std::move(result));
                                });
  while (answer.wait_for(kPatience) != std::future_status::ready) {
    if (cancel && abandoned()) std::exchange(cancel, nullptr)(absl::CancelledError("the caller cancelled the call"));
  }
  response.set_seconds(std::chrono::duration<double>(trident::Clock::now() - started).count());
  cancel = nullptr;

  absl::StatusOr<trident::Reply> result = answer.get();
  const size_t limit = survey.gateway().engine().options().max_reply_bytes;
  const absl::Status outcome = result.ok() ? SetOutput(*std::move(result), limit, response) : result.status();
  response.set_code(static_cast<uint32_t>(outcome.code()));
  response.set_cause(survey.Shown(std::string(outcome.message())));
  if (figures.wait_for(kTimeToStop) == std::future_status::ready) {
    trident::PlanReport plan = figures.get();
    for (trident::StepReport& step : plan.steps) step.label = survey.Shown(step.label);
    *response.mutable_plan() = wire::ToProto(plan);
  }
  return response;
}

}  // namespace drpc
