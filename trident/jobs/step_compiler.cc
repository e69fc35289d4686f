#include "trident/jobs/step_compiler.h"

#include <algorithm>
#include <set>

#include "trident/plan/program.h"
#include "trident/text/message.h"

namespace trident {
namespace {

bool Has(const Definition& definition, std::initializer_list<std::string_view> kinds) {
  return std::ranges::find_first_of(definition.steps, kinds, {}, &Definition::Step::kind) != definition.steps.end();
}

}  // namespace

Blueprint StepCompiler::Around(std::shared_ptr<const Definition> step, bool own_functions) const {
  const bool functions = own_functions && Has(*step, {"call"});
  const bool tables = functions || !step->source->state.empty() || Has(*step, {"state_query", "state_scan", "read"});
  Blueprint around = *blueprint_;
  std::erase_if(around.definitions, [&](const auto& other) {
    return !(other->kind == Definition::Kind::kTable ? tables
                                                     : other->kind == Definition::Kind::kFunction && functions);
  });
  around.definitions.push_back(std::const_pointer_cast<Definition>(std::move(step)));
  return around;
}

absl::StatusOr<std::shared_ptr<Compiled>> StepCompiler::Try(Blueprint blueprint, std::span<const StateSpec> stored,
                                                            bool shapes) {
  std::unique_lock lock(mutex_);
  for (auto& [spec, ttl] : blueprint.states) {
    const StateSpec* known = written_.contains(spec.name) ? &written_.at(spec.name) : nullptr;
    for (const StateSpec& kept : stored) {
      if (kept.name == spec.name && kept.keeping == spec.keeping && !kept.value_names.empty()) known = &kept;
    }
    if (known == nullptr || spec.keeping == Keeping::kOwn) continue;
    spec.key_names = known->key_names;
    spec.value_names = known->value_names;
    if (shapes) spec.shape = known->shape;
  }
  lock.unlock();
  blueprint.for_job = true;
  absl::StatusOr<std::shared_ptr<CompiledTopology>> result = CompileBlueprint(blueprint, engine_);
  if (!result.ok()) return result.status();
  auto compiled = std::static_pointer_cast<Compiled>(*std::move(result));
  lock.lock();
  for (const StateSpec& spec : compiled->states().specs()) {
    if (!spec.key_names.empty() || !spec.value_names.empty()) written_.emplace(spec.name, spec);
  }
  return compiled;
}

void StepCompiler::SurveyOthers() { Try(*blueprint_, {}, true).IgnoreError(); }

CheckedJob StepCompiler::Check(const JobPlan& job) {
  job.Check();
  CheckedJob checked{job.name};
  std::set<std::string> outputs;
  for (const StepPlan* step : Concat(job.flow.Steps(), job.on_failure.Steps())) {
    const Definition& definition = *step->definition;
    const std::string title = Cat("job ", Quote(job.name), ", ", definition.Title());
    checked.plan += Cat(checked.plan.empty() ? "" : "\n", title, "\n");
    // What an earlier run left there may have other fields.
    absl::StatusOr<std::shared_ptr<Compiled>> compiled = absl::NotFoundError("an earlier step writes its input");
    if (!outputs.contains(definition.source->description)) compiled = Try(Around(step->definition, false), {}, true);
    if (absl::IsInvalidArgument(compiled.status())) throw Error(job.Shown(std::string(compiled.status().message())));
    if (!compiled.ok()) {
      checked.plan += Cat("  checked when its turn comes: ", std::string(compiled.status().message()), "\n");
      continue;
    }
    const StreamPlan& stream = (*compiled)->last_stream();
    if (step->partitions > 1 && !stream.windows.empty()) {
      throw Error(
          Cat(job.Title(), ", ", definition.Title(), ": a window needs all rows, so it cannot have partitions"));
    }
    for (const PlannedSink& sink : stream.sinks) outputs.insert(sink.spec.description);
    checked.plan += Explain(stream.plan->program());
    checked.dot += ExplainDot(stream.plan->program(), title, Cat("j", std::hash<std::string>()(title), "_"));
  }
  return {job.name, job.Shown(checked.plan), job.Shown(checked.dot)};
}

std::shared_ptr<Compiled> StepCompiler::Compile(std::shared_ptr<const Definition> step,
                                                std::span<const StateSpec> stored, bool own_functions) {
  const Blueprint around = Around(std::move(step), own_functions);
  absl::StatusOr<std::shared_ptr<Compiled>> compiled = Try(around, stored, false);
  if (absl::IsNotFound(compiled.status()) && !blueprint_->states.empty()) {
    // It may read a state that is still empty, whose fields only its writers know.
    SurveyOthers();
    for (const auto& job : blueprint_->jobs) {
      for (const StepPlan* other : job->flow.Steps()) Try(Around(other->definition, false), {}, true).IgnoreError();
    }
    compiled = Try(around, stored, false);
  }
  if (!compiled.ok()) throw Error(compiled.status());
  return *std::move(compiled);
}

absl::StatusOr<std::vector<CheckedJob>> CheckJobs(const Topology& topology, Engine& engine) try {
  StepCompiler compiler(Blueprint::Of(topology), engine);
  std::vector<CheckedJob> checked;
  for (const auto& job : compiler.blueprint().jobs) {
    if (checked.empty()) compiler.SurveyOthers();
    if (std::ranges::count(checked, job->name, &CheckedJob::name) != 0)
      throw Error(job->Title() + ": the name is taken");
    if (job->unready.ok() || job->options.schedule) {
      checked.push_back(compiler.Check(*job));
    } else {
      checked.push_back({job->name, Cat("job ", Quote(job->name),
                                        "\n  checked when it starts: ", std::string(job->unready.message()), "\n")});
    }
  }
  return checked;
} catch (...) {
  return CurrentFailure("");
}

}  // namespace trident
