#include "trident/topology_file/jobs.h"

#include "trident/jobs/job_plan.h"
#include "trident/text/message.h"
#include "trident/topology_file/options.h"
#include "trident/topology_file/steps.h"

namespace trident::yaml {
namespace {

// What a step may say, and its job may say for all its steps.
Keys SharedKeys() {
  return Keys{{"chunk", shape::Count(), "The rows in each batch [the whole input]"},
              {"partitions", shape::Count(), "Runs a step as this many slices of its input"},
              {"skip_limit", shape::Count(), "How many bad rows may be skipped"}} +
         DeliveryKeys();
}

Keys WorkKeys() {
  return {{"source", SourceShape(), "Where the rows come from"}, {"steps", StepsShape(), "What is done with them"}};
}

Shape FlowShape();

Shape StepShape() { return shape::Map(SharedKeys() + Keys{{"name", shape::Text(), "The step's name"}} + WorkKeys()); }

Shape SplitShape() {
  return shape::Map({{"split", shape::ListOf(FlowShape()), "Flows that run side by side", kRequired}});
}

Shape FlowShape() {
  const Shape stage = shape::Named("stage", [] { return shape::Either({StepShape(), SplitShape()}); });
  return shape::Either({shape::ListOf(stage), stage});
}

class JobReader {
 public:
  JobReader(Topology& topology, const FileContext& context) : topology_(topology), context_(context) {}

  void Read(const Setting& entry, const Arguments& arguments) {
    const Settings settings(entry);
    const StepOptions shared = ReadOptions(settings, {});
    JobOptions options{.suspend_on_failure = shared.on_error.then == OnError::Then::kSuspend, .arguments = arguments};
    if (const auto timeout = settings.Find("timeout")) {
      options.timeout = std::chrono::ceil<std::chrono::milliseconds>(timeout->Duration());
    }
    if (const auto together = settings.Find("shared")) options.shared = together->Flag();
    if (const auto schedule = settings.Find("schedule")) options.schedule = ReadSchedule(*schedule);
    const Job job(topology_, entry.name(), std::move(options));
    if (const auto flow = settings.Find("flow")) {
      if (settings.Find("source") || settings.Find("steps"))
        settings.Fail("a job has `flow`, or else `source` and `steps`");
      ReadFlow(*flow, job, shared);
    } else {
      if (!settings.Find("source")) settings.Fail("a job needs `flow`, or else `source` and `steps`");
      AddStep(settings, entry.name(), job, shared);
    }
    failing_ = true;
    if (const auto on_failure = settings.Find("on_failure")) ReadFlow(*on_failure, job.OnFailure(), {});
  }

 private:
  static Schedule ReadSchedule(const Setting& setting) {
    if (setting.node().kind == Node::Kind::kScalar) return {setting.Text()};
    const Settings settings(setting);
    Schedule schedule{settings.Get("cron").Text()};
    if (const auto zone = settings.Find("zone")) schedule.zone = zone->Text();
    return schedule;
  }

  StepOptions ReadOptions(const Settings& settings, StepOptions options) const {
    if (const auto chunk = settings.Find("chunk")) options.chunk = chunk->Count();
    if (const auto partitions = settings.Find("partitions")) options.partitions = partitions->Count();
    if (const auto limit = settings.Find("skip_limit")) {
      options.skip_limit = limit->Count();
      options.on_error.then = OnError::Then::kSkip;
    }
    const StreamOptions read = ReadStreamOptions(settings, context_, {options.guarantee, options.on_error});
    options.guarantee = read.guarantee;
    options.on_error = read.on_error;
    return options;
  }

  // A flow of one step may be written as that step.
  void ReadFlow(const Setting& stages, const JobFlow& flow, const StepOptions& shared) {
    for (const Setting& stage : stages.node().kind == Node::Kind::kMap ? std::vector{stages} : stages.Items()) {
      if (stage.node().kind != Node::Kind::kMap) stage.node().Fail("a flow is a list of steps and splits, each a map");
      if (stage.Peek("split")) {
        const std::vector<Setting> branches = Settings(stage.As(SplitShape())).Get("split").Items();
        const std::vector<JobFlow> flows = flow.Split(branches.size());
        for (size_t branch = 0; branch < branches.size(); ++branch) ReadFlow(branches[branch], flows[branch], shared);
        continue;
      }
      const Settings step(stage.As(StepShape()));
      topology_.SetOrigin(Cat(context_.options().path, ":", stage.node().line));
      const bool unnamed = failing_ && !step.Find("name");
      AddStep(step, unnamed ? "on_failure" : step.Get("name").Text(), flow, ReadOptions(step, shared));
    }
  }

  void AddStep(const Settings& step, const std::string& name, const JobFlow& flow, const StepOptions& options) {
    const bool told = failing_ && !step.Find("source");
    const Stream rows = flow.Step(name, told ? FailureSource() : ReadSource(step.Get("source"), context_), options);
    ReadSteps(step.Get("steps"), rows, {topology_, context_, "step " + Quote(name)});
  }

  Topology& topology_;
  const FileContext& context_;
  bool failing_ = false;
};

}  // namespace

Shape JobShape() {
  const Shape schedule = shape::Map({{"cron", shape::Text(), "When, in the five fields of cron", kRequired},
                                     {"zone", shape::Text(), "The time zone"}});
  return shape::Map(SharedKeys() + Keys{{"flow", FlowShape(), "Steps and splits, in order"}} + WorkKeys() +
                    Keys{{"timeout", shape::Duration(), "How long a run may take"},
                         {"schedule", shape::Either({schedule, shape::Text()}), "Starts runs by the clock"},
                         {"shared", shape::Flag(), "Whether servers with a shared store divide one run [true]"},
                         {"on_failure", FlowShape(), "A flow that runs if the job fails"}});
}

void ReadJob(const Setting& job, Topology& topology, const FileContext& context, const Arguments& arguments) {
  JobReader(topology, context).Read(job, arguments);
}

void ReadUnreadyJob(const Setting& job, Topology& topology, const std::string& lack) {
  const Job added(topology, job.name(), {.schedule = job.Peek("schedule") ? std::optional(Schedule()) : std::nullopt});
  Blueprint::Of(topology)->jobs.back()->unready = absl::InvalidArgumentError(lack);
}

}  // namespace trident::yaml
