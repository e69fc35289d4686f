// How a job's run is shown.
#pragma once

#include <string>

#include "client/command/output.h"
#include "client/command/progress.h"
#include "drpc/jobs.h"

namespace drpc::command {

// A row for each step, with its state, time and counts.
std::string StepsTable(const v1::JobRun& run);

// Shows the steps that are running.
void ShowProgress(const v1::JobRun& run, ProgressBar& bar);

Exit ExitOf(const v1::JobRun& run);
// Writes the cause, if there is one, and the steps to standard error.
Exit ReportEnd(const v1::JobRun& run);

}  // namespace drpc::command
