#include "drpc-server/monitor/families.h"

#include <algorithm>
#include <array>
#include <limits>
#include <map>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/time/time.h"
#include "drpc-server/gateway/call_meter.h"
#include "trident/state/store.h"

namespace drpc {
namespace {

using prometheus::MetricType;
using Labels = std::vector<prometheus::ClientMetric::Label>;

// In the order of PlanReport::Kind. Prometheus keeps the label `job` for itself.
constexpr std::array<const char*, 5> kPlanLabels = {"function", "stream", "batch", "table", "job_step"};
constexpr size_t kLongestOperation = 24;

Labels With(Labels labels, std::string name, std::string_view value) {
  labels.push_back({std::move(name), std::string(value)});
  return labels;
}

double Seconds(auto duration) { return std::chrono::duration<double>(duration).count(); }

// The first word of a step's label, as the rest may name files and addresses.
std::string OperationOf(const trident::StepReport& step) {
  if (step.inputs.empty()) return "source";
  const std::string head = step.label.substr(0, kLongestOperation);
  return {head.begin(), std::ranges::find_if_not(head, [](char c) { return absl::ascii_islower(c) || c == '_'; })};
}

// 1, 2.5 and 5 times each power of ten, from 10 µs to 500 s.
bool IsShown(size_t bucket) { return bucket >= 10 && (bucket % 10 == 0 || bucket % 10 == 4 || bucket % 10 == 7); }

class Families {
 public:
  explicit Families(const Survey& survey) : survey_(survey) {}

  std::vector<prometheus::MetricFamily> Collect() && {
    for (const Gateway::Metered& function : survey_.gateway().meters()) AddCalls(function);
    for (const Survey::Plans& plans : survey_.PlansOf("").value_or(std::vector<Survey::Plans>())) {
      const Labels labels = {{"deployment", plans.deployment}};
      for (const trident::PlanReport& plan : plans.report.plans) AddPlan(plan, labels);
      for (const auto& [name, value] : plans.report.counters) {
        Counter("drpc_counter_total", "Users' own counters.", With(labels, "name", name), value);
      }
    }
    for (const std::shared_ptr<Deployment>& deployment : survey_.deployments().All()) AddDeployment(*deployment);
    AddWorkers(survey_.workers().attached(), {{"deployment", ""}});

    std::vector<prometheus::MetricFamily> all;
    all.reserve(families_.size());
    for (auto& [name, family] : families_) all.push_back(std::move(family));
    return all;
  }

 private:
  prometheus::ClientMetric& Add(const char* name, const char* help, MetricType type, Labels labels) {
    auto found = families_.find(name);
    if (found == families_.end()) found = families_.emplace(name, prometheus::MetricFamily{name, help, type}).first;
    prometheus::ClientMetric& metric = found->second.metric.emplace_back();
    metric.label = std::move(labels);
    return metric;
  }
  void Counter(const char* name, const char* help, Labels labels, auto value) {
    Add(name, help, MetricType::Counter, std::move(labels)).counter.value = static_cast<double>(value);
  }
  void Gauge(const char* name, const char* help, Labels labels, auto value) {
    Add(name, help, MetricType::Gauge, std::move(labels)).gauge.value = static_cast<double>(value);
  }
  // From RFC 3339; nothing for an empty text.
  void Timestamp(const char* name, const char* help, Labels labels, const std::string& text) {
    absl::Time time;
    if (!absl::ParseTime(absl::RFC3339_full, text, &time, nullptr)) return;
    Gauge(name, help, std::move(labels), absl::ToDoubleSeconds(time - absl::UnixEpoch()));
  }

  void AddCalls(const Gateway::Metered& function) {
    const Labels labels = {{"deployment", function.deployment}, {"function", function.name}};
    const CallCounts counts = function.meter->total();
    for (size_t number = 0; number < CallCounts::kCodes; ++number) {
      const auto code = static_cast<absl::StatusCode>(number);
      if (counts.of(code) == 0 && (code != absl::StatusCode::kOk || function.name.empty())) continue;
      Counter("drpc_calls_total", "Calls that have been answered.",
              With(labels, "code", absl::StatusCodeToString(code)), counts.of(code));
    }
    if (function.name.empty()) return;
    Gauge("drpc_calls_under_way", "Calls that are waiting or running.", labels, function.under_way);
    if (counts.timed() == 0) return;
    prometheus::ClientMetric::Histogram& histogram =
        Add("drpc_call_duration_seconds", "From a call's arrival to its answer.", MetricType::Histogram, labels)
            .histogram;
    histogram.sample_sum = counts.seconds();
    for (size_t bucket = 0; bucket < CallCounts::kBuckets; ++bucket) {
      histogram.sample_count += counts.cells[bucket];
      const double bound = static_cast<double>(CallCounts::kBounds[bucket]) / 1e9;
      if (IsShown(bucket)) histogram.bucket.push_back({histogram.sample_count, bound});
    }
    histogram.bucket.back().upper_bound = std::numeric_limits<double>::infinity();
  }

  void AddPlan(const trident::PlanReport& plan, const Labels& deployment) {
    if (!survey_.gateway().engine().options().metrics) return;
    const Labels labels = With(deployment, kPlanLabels[static_cast<size_t>(plan.kind)], plan.name);
    Counter("drpc_plan_runs_total", "Calls or batches that a plan has begun.", labels, plan.runs);
    for (size_t number = 0; const trident::StepReport& step : plan.steps) {
      const Labels own = With(With(labels, "step", std::to_string(++number)), "operation", OperationOf(step));
      Counter("drpc_step_rows_in_total", "Rows that a step has been given.", own, step.rows_in);
      Counter("drpc_step_rows_out_total", "Rows that a step has given out.", own, step.rows_out);
      Counter("drpc_step_seconds_total", "Time in a step, summed over threads.", own, Seconds(step.time));
    }
  }

  void AddDeployment(const Deployment& deployment) {
    const v1::Deployment status = deployment.Describe();
    const Labels labels = {{"deployment", status.name()}};
    Gauge("drpc_deployment_version", "The version that a deployment has.", labels, status.version());
    Gauge("drpc_deployment_state", "1, for the state that it is in.", With(labels, "state", status.state()), 1);
    AddWorkers(status.workers(), labels);
    for (const v1::StreamStatus& stream : status.streams()) AddStream(stream, With(labels, "stream", stream.name()));
    for (const trident::StateSize& state : survey_.deployments().stores().Of(status.name())->Sizes()) {
      const Labels own = With(labels, "state", state.name);
      Counter("drpc_state_writes_total", "Entries that commits have set or deleted.", own, state.writes);
      Gauge("drpc_state_memory_entries", "Entries in memory, with replaced ones not yet dropped.", own, state.entries);
      Gauge("drpc_state_memory_bytes", "The memory that they take.", own, state.bytes);
    }
    if (const auto jobs = deployment.jobs().Get(); jobs.ok()) {
      const std::vector<trident::JobStatus> runs = (*jobs)->List();
      for (const std::string& job : deployment.jobs().names()) AddJob(job, runs, With(labels, "job_name", job));
    }
  }

  void AddWorkers(const auto& workers, const Labels& labels) {
    if (workers.empty()) return;
    uint64_t restarts = 0;
    for (const v1::WorkerStatus& worker : workers) restarts += worker.restarts();
    Gauge("drpc_workers_serving", "Workers that take calls.", labels,
          std::ranges::count(workers, "serving", &v1::WorkerStatus::state));
    Counter("drpc_worker_restarts_total", "Processes of a program that have been started again.", labels, restarts);
  }

  void AddStream(const v1::StreamStatus& stream, const Labels& labels) {
    Gauge("drpc_stream_state", "1, for the state that it is in.", With(labels, "state", stream.state()), 1);
    Counter("drpc_stream_batches_total", "Batches that a stream has committed.", labels, stream.batches());
    for (const auto& [outcome, rows] : {std::pair{"read", stream.read()},
                                        {"written", stream.written()},
                                        {"filtered", stream.filtered()},
                                        {"skipped", stream.skipped()},
                                        {"late", stream.late()}}) {
      Counter("drpc_stream_rows_total", "The rows of those batches.", With(labels, "outcome", outcome), rows);
    }
    if (stream.has_lag()) Gauge("drpc_stream_lag_messages", "Messages that it has yet to take.", labels, stream.lag());
    Timestamp("drpc_stream_last_commit_timestamp_seconds", "When it last committed.", labels, stream.last_commit());
    Timestamp("drpc_stream_watermark_timestamp_seconds", "Its watermark.", labels, stream.watermark());
  }

  void AddJob(const std::string& job, const std::vector<trident::JobStatus>& runs, const Labels& labels) {
    using trident::RunState;
    std::map<RunState, size_t> by_state = {{RunState::kWaiting, 0},   {RunState::kRunning, 0},
                                           {RunState::kSuspended, 0}, {RunState::kFailed, 0},
                                           {RunState::kCancelled, 0}, {RunState::kCompleted, 0}};
    const trident::JobStatus* newest = nullptr;
    int64_t last_success = 0;
    for (const trident::JobStatus& run : runs) {
      if (run.job != job) continue;
      ++by_state[run.state];
      newest = &run;
      if (run.state == RunState::kCompleted) last_success = std::max(last_success, run.stopped.value_or(0));
    }
    for (const auto& [state, count] : by_state) {
      Gauge("drpc_job_runs", "The runs that are remembered.", With(labels, "state", NameOf(state)), count);
    }
    if (last_success != 0) {
      Gauge("drpc_job_last_success_timestamp_seconds", "When a run last completed.", labels,
            Seconds(std::chrono::milliseconds(last_success)));
    }
    if (newest != nullptr) AddNewestRun(*newest, labels);
  }

  void AddNewestRun(const trident::JobStatus& run, const Labels& labels) {
    std::map<std::string_view, uint64_t> rows;
    std::chrono::microseconds time{0};
    for (const trident::StepStatus& step : run.steps) {
      rows["read"] += step.counts.read;
      rows["written"] += step.counts.written;
      rows["filtered"] += step.counts.filtered;
      rows["skipped"] += step.counts.skipped;
      time += step.time;
    }
    Gauge("drpc_job_last_run_seconds", "The time of all steps of the newest run.", labels, Seconds(time));
    for (const auto& [outcome, count] : rows) {
      Gauge("drpc_job_last_run_rows", "The rows that it has committed.", With(labels, "outcome", outcome), count);
    }
  }

  const Survey& survey_;
  std::map<std::string_view, prometheus::MetricFamily> families_;
};

}  // namespace

std::vector<prometheus::MetricFamily> CollectFamilies(const Survey& survey) { return Families(survey).Collect(); }

}  // namespace drpc
