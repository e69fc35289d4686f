#include "trident/jobs/job_plan.h"

#include <algorithm>
#include <set>

#include "trident/jobs/cron.h"
#include "trident/text/message.h"
#include "trident/text/secrets.h"

namespace trident {
namespace {

// Each has two threads.
constexpr size_t kMostPartitions = 256;

std::string At(const std::string& place, const std::string& what) {
  return place.empty() ? what : Cat(place, ": ", what);
}

JobPlan& AddJob(const Topology& topology, std::string name, JobOptions options) {
  Blueprint& blueprint = *Blueprint::Of(topology);
  return *blueprint.jobs.emplace_back(
      std::make_shared<JobPlan>(JobPlan{std::move(name), blueprint.origin->place, std::move(options)}));
}

}  // namespace

Stream JobFlow::Step(std::string name, SourceSpec source, StepOptions options) const {
  if (options.skip_limit) {
    options.on_error.then = OnError::Then::kSkip;
    options.on_error.skip_limit = options.skip_limit;
  }
  const Stream rows = Topology(topology_).NewJobStep(std::move(name), std::move(source),
                                                     {options.guarantee, std::move(options.on_error), options.chunk});
  auto& definitions = Blueprint::Of(topology_)->definitions;
  definitions.back()->job = flow_->job;
  flow_->stages.push_back({{std::move(definitions.back()), options.partitions}});
  definitions.pop_back();
  return rows;
}

std::vector<JobFlow> JobFlow::Split(size_t branches) const {
  FlowPlan::Stage& split = flow_->stages.emplace_back();
  std::vector<JobFlow> flows;
  while (flows.size() < branches)
    flows.push_back({topology_, &split.branches.emplace_back(FlowPlan{.job = flow_->job})});
  return flows;
}

Job::Job(const Topology& topology, std::string name, JobOptions options)
    : Job(topology, AddJob(topology, std::move(name), std::move(options))) {}

Job::Job(const Topology& topology, JobPlan& plan) : JobFlow(topology, &plan.flow), plan_(&plan) {
  plan.flow.job = plan.on_failure.job = plan.name;
}

JobFlow Job::OnFailure() const { return {topology_, &plan_->on_failure}; }

SourceSpec FailureSource() {
  SourceSpec source = FixedSource({"job", "run", "step", "cause"}, {});
  source.type = "failure";
  source.description = "the failure";
  return source;
}

std::string StepPlan::SliceName(size_t partition) const {
  return partitions == 1 ? name() : Cat(name(), "[", partition + 1, "/", partitions, "]");
}

std::vector<const StepPlan*> FlowPlan::Steps() const {
  std::vector<const StepPlan*> steps;
  for (const Stage& stage : stages) {
    if (stage.step.definition != nullptr) steps.push_back(&stage.step);
    for (const FlowPlan& branch : stage.branches) steps = Concat(std::move(steps), branch.Steps());
  }
  return steps;
}

std::string JobPlan::Title() const { return At(place, "job " + Quote(name)); }

std::string JobPlan::Shown(std::string_view text) const { return WithoutSecrets(text, secrets); }

void JobPlan::Check() const {
  const auto refuse = [this](const std::string& why) { throw Error(Cat(Title(), ": ", why)); };
  if (name.empty() || !IsUtf8(name) || std::ranges::any_of(name, [](uint8_t c) { return c < ' ' || c == ':'; })) {
    refuse("its name is text without colons or control characters");
  }
  if (!unready.ok()) throw Error(unready);
  if (flow.Steps().empty()) refuse("it has no steps");
  if (options.timeout && options.timeout->count() <= 0) refuse("`timeout` is at least 1ms");
  if (options.schedule) {
    if (const absl::StatusOr<Cron> cron = Cron::Parse(*options.schedule); !cron.ok()) {
      refuse(std::string(cron.status().message()));
    }
  }
  std::set<std::string> names;
  for (const StepPlan* step : Concat(flow.Steps(), on_failure.Steps())) {
    const Definition& definition = *step->definition;
    const auto refuse_step = [&](const std::string& why) {
      throw Error(At(definition.place, Cat(definition.Title(), ": ", why)));
    };
    if (step->name().find('[') != std::string::npos) refuse_step("a step's name has no square brackets");
    if (!names.insert(step->name()).second) refuse_step("the name is taken");
    if (step->partitions == 0 || step->partitions > kMostPartitions) {
      refuse_step(Cat("`partitions` is from 1 to ", kMostPartitions));
    }
    if (step->partitions > 1 && !definition.source->divides) {
      refuse_step(definition.source->description + " cannot be divided into partitions");
    }
  }
}

const JobPlan& FindJob(const Blueprint& blueprint, const std::string& name) {
  std::vector<std::string> names;
  for (const auto& job : blueprint.jobs) {
    if (job->name == name) return *job;
    names.push_back(job->name);
  }
  throw Error(absl::StatusCode::kNotFound,
              Cat("no job ", Quote(name), "; the topology has ", Listed(names), Suggest(name, names)));
}

std::vector<std::string> JobNames(const Topology& topology) {
  std::vector<std::string> names;
  for (const auto& job : Blueprint::Of(topology)->jobs) names.push_back(job->name);
  return names;
}

}  // namespace trident
