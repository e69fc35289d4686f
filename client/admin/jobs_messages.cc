// A job's status as it goes over the wire.
#include "client/wire/time_text.h"
#include "drpc/jobs.h"
#include "trident/text/message.h"
#include "trident/text/passwords.h"
#include "trident/text/printable.h"

namespace drpc {

v1::JobRun ToProto(const trident::JobStatus& run, const std::string& deployment) {
  v1::JobRun shown;
  shown.set_job(deployment.empty() ? run.job : deployment + "." + run.job);
  shown.set_name(trident::Cat(shown.job(), ":", run.id));
  for (const auto& [name, value] : run.arguments)
    (*shown.mutable_arguments())[trident::Printable(name)] = trident::Printable(trident::WithoutPasswords(value));
  shown.set_state(std::string(NameOf(run.state)));
  shown.set_cause(trident::Printable(std::string(run.cause.message())));
  shown.set_failed_step(run.failed_step);
  shown.set_started_at(wire::TimeText(run.started));
  shown.set_stopped_at(wire::TimeText(run.stopped));
  shown.set_attempts(run.attempts);
  for (const trident::StepStatus& step : run.steps) {
    v1::JobStep& one = *shown.add_steps();
    one.set_name(step.name);
    one.set_state(std::string(NameOf(step.state)));
    one.set_seconds(std::chrono::duration<double>(step.time).count());
    one.set_read(step.counts.read);
    one.set_written(step.counts.written);
    one.set_filtered(step.counts.filtered);
    one.set_skipped(step.counts.skipped);
    one.set_chunks(step.counts.batches);
    if (step.total != 0)
      one.set_progress(std::min(1.0, static_cast<double>(step.done) / static_cast<double>(step.total)));
  }
  return shown;
}

v1::SkippedRow ToProto(const trident::SkippedRow& skipped) {
  v1::SkippedRow shown;
  shown.set_step(skipped.step);
  shown.set_place(trident::Printable(skipped.row.place));
  shown.set_row(trident::Printable(trident::ToText(skipped.row.row)));
  shown.set_cause(trident::Printable(skipped.row.cause));
  return shown;
}

}  // namespace drpc
