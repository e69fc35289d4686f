#include "client/command/job_report.h"

#include <cmath>

#include "client/command/formats.h"
#include "trident/text/message.h"

namespace drpc::command {

std::string StepsTable(const v1::JobRun& run) {
  trident::TableBuilder table({{"STEP"}, {"STATE"}, {"MS"}, {"READ"}, {"WRITTEN"}, {"FILTERED"}, {"SKIPPED"}});
  for (const v1::JobStep& step : run.steps()) {
    table.Add({step.name(), step.state(), std::round(step.seconds() * 1e4) / 10, step.read(), step.written(),
               step.filtered(), step.skipped()});
  }
  return FormatTable(std::move(table).Finish());
}

void ShowProgress(const v1::JobRun& run, ProgressBar& bar) {
  std::string label;
  size_t running = 0;
  double done = 0;
  for (const v1::JobStep& step : run.steps()) {
    if (step.state() != NameOf(trident::RunState::kRunning)) continue;
    if (running++ == 0) label = ForTerminal(step.name());
    done += step.progress();
  }
  if (running == 0) return;
  if (running > 1) label += trident::Cat(" and ", running - 1, " more");
  done /= static_cast<double>(running);
  bar.ShowShare(label, done, absl::StrFormat("%.0f%%", 100 * done));
}

Exit ExitOf(const v1::JobRun& run) {
  return run.state() == NameOf(trident::RunState::kCompleted) ? Exit::kOk : Exit::kFailed;
}

Exit ReportEnd(const v1::JobRun& run) {
  if (!run.cause().empty()) FailedJob(absl::UnknownError(run.cause()));
  std::cerr << StepsTable(run) << '\n';
  return ExitOf(run);
}

}  // namespace drpc::command
