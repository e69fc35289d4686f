#include "client/wire/reports.h"

#include <algorithm>
#include <chrono>

#include "trident/metrics/reports.h"
#include "trident/text.h"
#include "trident/text/printable.h"

namespace drpc::wire {
namespace {

using Seconds = std::chrono::duration<double>;

constexpr size_t kLongestName = 1024;
constexpr size_t kLongestLabel = 1024;
constexpr double kMostSeconds = 1e9;

std::string Bounded(const std::string& label) {
  return label.size() <= kLongestLabel ? trident::Printable(label) : trident::Quote(label);
}

}  // namespace

v1::Plan ToProto(const trident::PlanReport& plan) {
  v1::Plan message;
  message.set_kind(std::string(NameOf(plan.kind)));
  message.set_name(plan.name);
  message.set_runs(plan.runs);
  for (const trident::StepReport& step : plan.steps) {
    v1::PlanStep& entry = *message.add_steps();
    entry.set_label(Bounded(step.label));
    entry.mutable_inputs()->Add(step.inputs.begin(), step.inputs.end());
    entry.set_stage(step.stage);
    entry.set_rows_in(step.rows_in);
    entry.set_rows_out(step.rows_out);
    entry.set_seconds(Seconds(step.time).count());
  }
  return message;
}

v1::Report ToProto(const trident::Report& report, const std::string& deployment) {
  v1::Report message;
  for (const trident::PlanReport& plan : report.plans)
    (*message.add_plans() = ToProto(plan)).set_deployment(deployment);
  for (const auto& [name, value] : report.counters) {
    v1::Counter& counter = *message.add_counters();
    counter.set_deployment(deployment);
    counter.set_name(name);
    counter.set_value(value);
  }
  return message;
}

trident::PlanReport FromProto(const v1::Plan& plan) {
  const auto kind = trident::PlanKindNamed(plan.kind());
  if (!kind || plan.name().size() > kLongestName) return {};
  trident::PlanReport report{*kind, plan.name(), plan.runs()};
  for (const v1::PlanStep& step : plan.steps()) {
    const bool ordered =
        std::ranges::all_of(step.inputs(), [&](uint32_t input) { return input < report.steps.size(); });
    const bool timely = step.seconds() >= 0 && step.seconds() < kMostSeconds;
    if (!ordered || !timely) return {};
    report.steps.push_back({Bounded(step.label()),
                            {step.inputs().begin(), step.inputs().end()},
                            step.stage(),
                            step.rows_in(),
                            step.rows_out(),
                            std::chrono::round<std::chrono::nanoseconds>(Seconds(step.seconds()))});
  }
  return report;
}

trident::Report FromProto(const v1::Report& report) {
  trident::Report read;
  for (const v1::Plan& plan : report.plans()) read.plans.push_back(FromProto(plan));
  for (const v1::Counter& counter : report.counters()) read.counters[counter.name()] += counter.value();
  return read;
}

}  // namespace drpc::wire
