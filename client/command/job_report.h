// How a job's run is shown.
#pragma once

#include <string>

#include "client/command/progress.h"
#include "trident/jobs.h"

namespace drpc::command {

// A row for each step, with its state, time and counts.
std::string StepsTable(const trident::JobStatus& run);

// Shows the steps that are running.
void ShowProgress(const trident::JobStatus& run, ProgressBar& bar);

}  // namespace drpc::command
