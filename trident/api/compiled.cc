#include "trident/api/compiled.h"

#include <condition_variable>
#include <mutex>
#include <optional>

#include "absl/time/clock.h"
#include "trident/execution/run.h"
#include "trident/text/log.h"
#include "trident/text/message.h"

namespace trident {

Cancel FusedPlan::Start(Call call, Done done) const {
  return Run::Start(runs_.Take(), std::move(call), std::move(done), Place::kInline);
}

absl::StatusOr<Reply> FusedPlan::Execute(Call call) const { return RunAndWait(std::move(call), {}); }

absl::StatusOr<Tables> FusedPlan::RunBatch(const Tables& inputs) const {
  Tables outputs;
  if (const auto ended = RunAndWait({}, {&inputs, &outputs}); !ended.ok()) return ended.status();
  return outputs;
}

absl::Status FusedPlan::RunStream(StreamBatch& batch, Dispatcher* dispatcher) const {
  return RunAndWait({.dispatcher = dispatcher}, {.stream = &batch}).status();
}

absl::StatusOr<Reply> FusedPlan::RunAndWait(Call&& call, const RunInputs& inputs) const {
  struct {
    std::mutex mutex;
    std::condition_variable ended;
    std::optional<absl::StatusOr<Reply>> result;
  } wait;
  const auto done = [&wait](absl::StatusOr<Reply> result) {
    const std::lock_guard lock(wait.mutex);
    wait.result.emplace(std::move(result));
    wait.ended.notify_one();
  };
  Run::Start(runs_.Take(), std::move(call), done, Place::kCaller, inputs);
  std::unique_lock lock(wait.mutex);
  while (!wait.result) wait.ended.wait(lock);
  return *std::move(wait.result);
}

Compiled::Compiled(const Blueprint& blueprint, Engine& engine)
    : services_(blueprint.services),
      host_{.engine = engine, .dispatcher = *this, .now = [] { return absl::ToUnixMillis(absl::Now()); }, .log = Log} {}

Compiled::~Compiled() {
  if (host_.store != nullptr) host_.store->Close(host_.slots);
}

void Compiled::Add(const Definition& definition, Program program, std::unique_ptr<StreamPlan> stream) {
  host_.topology = weak_from_this();
  const FusedPlan* plan = plans_.emplace_back(std::make_unique<FusedPlan>(definition, std::move(program), host_)).get();
  if (stream == nullptr) {
    if (!callable_.emplace(definition.name, plan).second) throw Error("the name is taken");
    return;
  }
  const auto is_table = [](const auto& one) { return one->kind == StreamPlan::Kind::kTable; };
  for (const auto& other : streams_) {
    if (other->name == stream->name && is_table(other) == is_table(stream)) throw Error("the name is taken");
  }
  stream->plan = plan;
  streams_.push_back(std::move(stream));
}

absl::StatusOr<const FusedPlan*> Compiled::PlanOf(std::string_view name) const {
  if (const auto found = callable_.find(name); found != callable_.end()) return found->second;
  std::vector<std::string> names;
  names.reserve(callable_.size());
  for (const auto& [known, plan] : callable_) names.push_back(known);
  return absl::NotFoundError(Cat("no function ", Quote(name), Suggest(name, names)));
}

Cancel Compiled::Dispatch(std::string_view function, Call call, Done done) {
  const absl::StatusOr<const FusedPlan*> plan = PlanOf(function);
  if (plan.ok()) return (*plan)->Start(std::move(call), std::move(done));
  done(plan.status());
  return nullptr;
}

std::vector<std::shared_ptr<const Plan>> Compiled::functions() const {
  std::vector<std::shared_ptr<const Plan>> functions;
  for (const auto& plan : plans_) {
    if (plan->kind() == Definition::Kind::kFunction) functions.emplace_back(shared_from_this(), plan.get());
  }
  return functions;
}

absl::StatusOr<std::shared_ptr<const Plan>> Compiled::Find(std::string_view name) const {
  const absl::StatusOr<const FusedPlan*> plan = PlanOf(name);
  if (!plan.ok()) return plan.status();
  return std::shared_ptr<const Plan>(shared_from_this(), *plan);
}

absl::StatusOr<std::string> Compiled::Execute(std::string_view function, std::string_view args) const {
  const absl::StatusOr<const FusedPlan*> plan = PlanOf(function);
  if (!plan.ok()) return plan.status();
  Call call;
  call.args.reserve(args.size() + kTextPadding);
  call.args = args;
  absl::StatusOr<Reply> reply = (*plan)->Execute(std::move(call));
  if (!reply.ok()) return reply.status();
  return std::move(reply->text);
}

std::string Compiled::Explain() const {
  std::string text;
  for (const auto& plan : plans_)
    text += Cat(text.empty() ? "" : "\n", plan->title(), "\n", trident::Explain(plan->program()));
  return text;
}

std::string Compiled::ExplainDot() const {
  std::string dot = "digraph topology {\n  node [shape=box];\n";
  for (size_t i = 0; i < plans_.size(); ++i)
    dot += trident::ExplainDot(plans_[i]->program(), plans_[i]->title(), Cat("p", i));
  return dot + "}\n";
}

}  // namespace trident
