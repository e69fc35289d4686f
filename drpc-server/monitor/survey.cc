#include "drpc-server/monitor/survey.h"

#include <utility>

namespace drpc {
namespace {

trident::Report ReportOf(const Deployment& deployment) {
  const std::shared_ptr<Instance> instance = deployment.instance();
  trident::Report report = instance != nullptr ? instance->report() : trident::Report();
  for (trident::PlanReport& plan : report.plans) {
    for (trident::StepReport& step : plan.steps) step.label = deployment.log()->Shown(step.label);
  }
  for (const auto& [name, value] : std::exchange(report.counters, {})) {
    report.counters[deployment.log()->Shown(name)] += value;
  }
  return report;
}

}  // namespace

absl::StatusOr<std::vector<Survey::Plans>> Survey::PlansOf(const std::string& deployment) const {
  if (!deployment.empty()) {
    const auto found = deployments_.Find(deployment);
    if (!found.ok()) return found.status();
    return std::vector<Plans>{{deployment, ReportOf(**found)}};
  }
  std::vector<Plans> all = {{"", workers_.attached_report()}};
  for (const std::shared_ptr<Deployment>& each : deployments_.All()) all.push_back({each->name(), ReportOf(*each)});
  return all;
}

std::string Survey::Shown(std::string text) const {
  // A cause may come from a nested call, and so from any deployment.
  for (const std::shared_ptr<Deployment>& each : deployments_.All()) text = each->log()->Shown(text);
  return text;
}

CallRecord Survey::Shown(CallRecord call) const {
  if (!call.status.ok()) call.status = {call.status.code(), Shown(std::string(call.status.message()))};
  return call;
}

}  // namespace drpc
