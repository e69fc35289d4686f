#include "client/command/job_report.h"

#include "client/command/formats.h"
#include "trident/text/message.h"

namespace drpc::command {

std::string StepsTable(const trident::JobStatus& run) {
  trident::TableBuilder table({{"step"}, {"state"}, {"ms"}, {"read"}, {"written"}, {"filtered"}, {"skipped"}});
  for (const trident::StepStatus& step : run.steps) {
    const trident::StreamCounts& rows = step.counts;
    table.Add({step.name, NameOf(step.state), static_cast<double>(step.time.count() / 100) / 10, rows.read,
               rows.written, rows.filtered, rows.skipped});
  }
  return FormatTable(std::move(table).Finish());
}

void ShowProgress(const trident::JobStatus& run, ProgressBar& bar) {
  std::string label;
  size_t running = 0;
  double done = 0;
  for (const trident::StepStatus& step : run.steps) {
    if (step.state != trident::RunState::kRunning) continue;
    if (running++ == 0) label = ForTerminal(step.name);
    if (step.total != 0) done += static_cast<double>(step.done) / static_cast<double>(step.total);
  }
  if (running == 0) return;
  if (running > 1) label += trident::Cat(" and ", running - 1, " more");
  done /= static_cast<double>(running);
  bar.ShowShare(label, done, absl::StrFormat("%.0f%%", 100 * done));
}

}  // namespace drpc::command
