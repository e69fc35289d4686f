#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "trident/api/blueprint.h"
#include "trident/execution/run_pool.h"
#include "trident/state/store.h"

namespace trident {

class FusedPlan final : public Plan {
 public:
  FusedPlan(const Definition& definition, Program program, const Host& host)
      : kind_(definition.kind), name_(definition.name), title_(definition.Title()), runs_(std::move(program), host) {}

  Definition::Kind kind() const { return kind_; }
  const std::string& title() const { return title_; }
  const Program& program() const { return runs_.program(); }

  const std::string& name() const override { return name_; }
  bool writes_state() const override { return program().traits.state_writes != 0; }
  bool calls_functions() const override { return program().traits.calls; }
  Cancel Start(Call call, Done done) const override;
  absl::StatusOr<Reply> Execute(Call call) const override;
  absl::StatusOr<Tables> RunBatch(const Tables& inputs) const override { return RunBatch(inputs, nullptr); }
  absl::StatusOr<Tables> RunBatch(const Tables& inputs, Dispatcher* dispatcher) const;

 private:
  absl::StatusOr<Reply> RunAndWait(Call&& call, const Tables* inputs, Tables* outputs) const;

  Definition::Kind kind_;
  std::string name_;
  std::string title_;
  mutable RunPool runs_;
};

class Compiled final : public CompiledTopology, public std::enable_shared_from_this<Compiled> {
 public:
  Compiled(const Blueprint& blueprint, Engine& engine);

  Services& services() { return services_; }
  // `batches` are a stream's. Throws Error if the name is taken.
  void Add(const Definition& definition, Program program, std::vector<Table> batches);

  Cancel Dispatch(std::string_view function, Call call, Done done) override;
  std::vector<std::shared_ptr<const Plan>> functions() const override;
  absl::StatusOr<std::shared_ptr<const Plan>> Find(std::string_view name) const override;
  absl::Status Load(Dispatcher* dispatcher) override;
  absl::StatusOr<std::string> Execute(std::string_view function, std::string_view args) const override;
  std::string Explain() const override;
  std::string ExplainDot() const override;

 private:
  struct Feed {
    const FusedPlan* stream;
    std::string place;
    std::vector<Table> batches;
  };

  absl::StatusOr<const FusedPlan*> PlanOf(std::string_view name) const;

  Services services_;
  StateStore store_;
  Host host_;
  std::vector<std::unique_ptr<FusedPlan>> plans_;
  std::map<std::string, const FusedPlan*, std::less<>> callable_;
  std::vector<Feed> feeds_;
};

}  // namespace trident
