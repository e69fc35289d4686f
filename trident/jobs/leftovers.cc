#include "trident/jobs/leftovers.h"

namespace trident {

Leftovers::Leftovers(const History& history, const RunRecord& run) : run_(run) {
  for (const StepStatus& step : run.status.steps) {
    std::optional<StreamRecord> record = history.StepRecord(run, step.name);
    if (step.state != RunState::kCompleted && record && !record->sinks.empty()) saved_[step.name] = record->sinks;
  }
}

void Leftovers::Discard(const JobPlan& job, StepCompiler& compiler, const JobsOptions& options) const {
  for (const StepPlan* step : job.flow.Steps()) {
    std::shared_ptr<Compiled> compiled;
    for (size_t partition = 0; partition < step->partitions; ++partition) {
      const auto saved = saved_.find(step->SliceName(partition));
      if (saved == saved_.end()) continue;
      if (compiled == nullptr) compiled = compiler.Compile(step->definition, options.store->List(), false);
      for (const PlannedSink& planned : compiled->last_stream().sinks) {
        if (planned.spec.delivery != Delivery::kResumable || !saved->second.contains(planned.name)) continue;
        const SinkContext context{.saved = saved->second.at(planned.name),
                                  .job = true,
                                  .partition = partition,
                                  .partitions = step->partitions,
                                  .run = run_.SinkRun(step->name()),
                                  .log = options.log};
        const std::unique_ptr<StreamSink> sink = planned.spec.open(context, planned.schema);
        sink->Begin({});
        sink->Abort();
      }
    }
  }
}

}  // namespace trident
