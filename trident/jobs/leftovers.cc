#include "trident/jobs/leftovers.h"

#include <algorithm>

namespace trident {
namespace {

void DiscardSlice(const PlannedSink& planned, SinkContext context) {
  try {
    if (!context.saved.empty()) {
      const std::unique_ptr<StreamSink> sink = planned.spec.open(context, planned.schema);
      sink->Begin({});
      sink->Abort();
    }
  } catch (const Error& error) {
    // What it saved is gone already.
    if (error.code() != absl::StatusCode::kFailedPrecondition) throw;
  }
  // A partition that starts afresh withdraws the part that it has finished.
  context.saved.clear();
  if (context.partitions > 1) planned.spec.open(context, planned.schema);
}

}  // namespace

Leftovers::Leftovers(const RunRecord& run, const Records& records) : run_(run) {
  for (const StepStatus& step : run.status.steps) {
    if (step.state == RunState::kCompleted) continue;
    const std::optional<StreamRecord> record = records(step.name);
    if (record && !record->sinks.empty()) saved_[step.name] = record->sinks;
    const std::string whole = StepOfSlice(step.name);
    if (saved_.contains(step.name) || (whole != step.name && run.ends.contains(whole))) steps_.insert(whole);
  }
}

Leftovers::Leftovers(const History& history, const RunRecord& run)
    : Leftovers(run, [&](const std::string& slice) { return history.StepRecord(run, slice); }) {}

void Leftovers::Discard(const JobPlan& job, StepCompiler& compiler, const JobsOptions& options) const {
  for (const StepPlan* step : job.flow.Steps()) {
    if (!steps_.contains(step->name())) continue;
    const std::shared_ptr<Compiled> compiled = compiler.Compile(step->definition, options.store->List(), false);
    for (const PlannedSink& planned : compiled->last_stream().sinks) {
      if (planned.spec.delivery != Delivery::kResumable) continue;
      for (size_t partition = 0; partition < step->partitions; ++partition) {
        const auto saved = saved_.find(step->SliceName(partition));
        const bool has = saved != saved_.end() && saved->second.contains(planned.name);
        DiscardSlice(planned, {.saved = has ? saved->second.at(planned.name) : "",
                               .job = true,
                               .partition = partition,
                               .partitions = step->partitions,
                               .run = run_.SinkRun(step->name()),
                               .log = options.log});
      }
    }
  }
}

}  // namespace trident
