#include "client/command/profile.h"

#include <algorithm>
#include <iostream>
#include <vector>

#include "absl/strings/str_format.h"
#include "client/command/admin_flags.h"

namespace drpc::command {
namespace {

using Seconds = std::chrono::duration<double>;

std::string Shown(Seconds time) {
  if (time.count() >= 1) return absl::StrFormat("%.2f s", time.count());
  return time.count() >= 1e-3 ? absl::StrFormat("%.2f ms", time.count() * 1e3)
                              : absl::StrFormat("%.1f µs", time.count() * 1e6);
}

// Empty if it follows the step above it.
std::string InputsOf(const trident::StepReport& step, size_t index) {
  if (step.inputs.size() == 1 && step.inputs[0] + 1 == index) return "";
  std::string text;
  for (const uint32_t input : step.inputs) text += (text.empty() ? " (from " : ", ") + std::to_string(input + 1);
  return text.empty() ? text : text + ")";
}

}  // namespace

void PrintProfile(const trident::PlanReport& plan, Seconds total, const std::string& request_id) {
  Seconds in_steps{0};
  for (const trident::StepReport& step : plan.steps) in_steps += step.time;
  std::vector<std::vector<std::string>> rows = {{"step", "rows in", "rows out", "time", "share", "operation"}};
  for (size_t index = 0; index < plan.steps.size(); ++index) {
    const trident::StepReport& step = plan.steps[index];
    const double share = step.time / std::max(in_steps, Seconds(1e-9));
    rows.push_back({std::to_string(index + 1), std::to_string(step.rows_in), std::to_string(step.rows_out),
                    Shown(step.time), absl::StrFormat("%.0f%%", 100 * share), step.label + InputsOf(step, index)});
  }
  std::cerr << (plan.steps.empty() ? "no step of a plan has run here" : Columns(rows)) << "\nthe call took "
            << Shown(total) << (request_id.empty() ? "" : "; request id " + request_id) << '\n';
}

}  // namespace drpc::command
