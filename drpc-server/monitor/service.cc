#include "drpc-server/monitor/service.h"

#include <algorithm>
#include <functional>

#include "absl/time/clock.h"
#include "client/wire/reports.h"
#include "client/wire/time_text.h"
#include "client/wire/transport.h"
#include "drpc-server/admin/admin_only.h"
#include "drpc-server/gateway/call_meter.h"
#include "drpc-server/gateway/failure.h"
#include "drpc-server/monitor/profile.h"
#include "drpc/v1/monitor.grpc.pb.h"
#include "trident/trace.h"

namespace drpc {
namespace {

using grpc::ServerContext;

constexpr size_t kMostRecentCalls = 200;

double Seconds(std::chrono::nanoseconds duration) { return std::chrono::duration<double>(duration).count(); }

void Describe(const CallCounts& counts, v1::CallFigures& figures) {
  figures.set_calls(counts.calls());
  figures.set_errors(counts.errors());
  figures.set_mean_seconds(counts.seconds() / static_cast<double>(std::max<uint64_t>(counts.timed(), 1)));
  figures.set_p50_seconds(counts.Quantile(0.5));
  figures.set_p99_seconds(counts.Quantile(0.99));
}

void Describe(const CallHistory::Points& points, v1::FunctionHistory& history) {
  for (const auto& [time, counts] : points) {
    v1::CallFigures& point = *history.add_points();
    point.set_time(static_cast<double>(time));
    Describe(counts, point);
  }
}

void Describe(const CallRecord& call, v1::RecentCall& shown) {
  shown.set_time(wire::TimeText(absl::ToUnixMillis(absl::FromChrono(call.time))));
  shown.set_function(call.function);
  shown.set_deployment(call.deployment);
  shown.set_request_id(trident::FormatRequestId(call.trace.request_id));
  shown.set_traceparent(trident::TraceparentOf(call.trace));
  shown.set_seconds(Seconds(call.duration));
  shown.set_code(absl::StatusCodeToString(call.status.code()));
  shown.set_cause(std::string(Presentable(call.status).message()));
  shown.set_args_bytes(call.args_bytes);
  shown.set_nested(call.nested);
}

class MonitorService final : public v1::Monitor::Service, AdminOnly {
 public:
  explicit MonitorService(const Survey& survey) : AdminOnly(survey.gateway().access()), survey_(survey) {}

  grpc::Status Plans(ServerContext* context, const v1::PlansRequest* request, v1::Report* response) override {
    return AsAdmin(context, [&] {
      const auto all = survey_.PlansOf(request->deployment());
      if (!all.ok()) return all.status();
      for (const Survey::Plans& plans : *all) response->MergeFrom(wire::ToProto(plans.report, plans.deployment));
      return absl::OkStatus();
    });
  }

  grpc::Status History(ServerContext* context, const v1::HistoryRequest* request,
                       v1::HistoryResponse* response) override {
    return AsAdmin(context, [&] {
      const absl::Time now = absl::Now();
      const CallHistory::Scale scale = request->by_minute() ? CallHistory::kByMinute : CallHistory::kBySecond;
      response->set_now(absl::ToDoubleSeconds(now - absl::UnixEpoch()));
      response->set_step_seconds(scale.step);
      response->set_span_seconds(scale.span);

      v1::FunctionHistory& all = *response->mutable_all();
      CallCounts all_counts;
      CallHistory::Points all_points;
      for (const Gateway::Metered& function : Chosen(*request)) {
        v1::FunctionHistory& history = *response->add_functions();
        history.set_function(function.name);
        history.set_deployment(function.deployment);
        history.set_under_way(function.under_way);
        all.set_under_way(all.under_way() + function.under_way);
        const CallCounts counts = function.meter->total();
        Describe(counts, *history.mutable_total());
        all_counts += counts;
        CallHistory::Points points;
        function.meter->AddHistoryTo(points, request->by_minute(), absl::ToUnixSeconds(now));
        if (request->function_points()) Describe(points, history);
        for (const auto& [time, some] : points) all_points[time] += some;
      }
      Describe(all_counts, *all.mutable_total());
      Describe(all_points, all);
      return absl::OkStatus();
    });
  }

  grpc::Status RecentCalls(ServerContext* context, const v1::RecentCallsRequest* request,
                           v1::RecentCallsResponse* response) override {
    return AsAdmin(context, [&] {
      CallMeter::Recent all;
      for (const Gateway::Metered& function : Chosen(*request)) {
        CallMeter::Recent some = function.meter->recent();
        std::ranges::move(some.failed, std::back_inserter(all.failed));
        std::ranges::move(some.slow, std::back_inserter(all.slow));
      }
      DescribeNewest(std::move(all.failed), *response->mutable_failed());
      DescribeNewest(std::move(all.slow), *response->mutable_slow());
      response->set_slow_seconds(Seconds(survey_.gateway().monitor().slow_call));
      return absl::OkStatus();
    });
  }

  grpc::Status Profile(ServerContext* context, const v1::ProfileRequest* request,
                       v1::ProfileResponse* response) override {
    return AsAdmin(context, [&] {
      *response = ProfileCall(survey_, *request, [context] { return context->IsCancelled(); });
      return absl::OkStatus();
    });
  }

 private:
  std::vector<Gateway::Metered> Chosen(const auto& request) const {
    std::vector<Gateway::Metered> functions = survey_.gateway().meters();
    std::erase_if(functions, [&](const Gateway::Metered& function) {
      return (!request.deployment().empty() && function.deployment != request.deployment()) ||
             (!request.function().empty() && function.name != request.function());
    });
    return functions;
  }

  void DescribeNewest(std::vector<CallRecord> calls, google::protobuf::RepeatedPtrField<v1::RecentCall>& shown) const {
    std::ranges::sort(calls, std::greater(), &CallRecord::time);
    calls.resize(std::min(calls.size(), kMostRecentCalls));
    for (CallRecord& call : calls) Describe(survey_.Shown(std::move(call)), *shown.Add());
  }

  const Survey& survey_;
};

}  // namespace

std::shared_ptr<grpc::Service> MakeMonitorService(const Survey& survey) {
  return std::make_shared<MonitorService>(survey);
}

}  // namespace drpc
