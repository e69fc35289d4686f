#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "trident/api/blueprint.h"
#include "trident/execution/run_pool.h"
#include "trident/execution/stream_batch.h"
#include "trident/state/store.h"
#include "trident/streams/stream_plan.h"

namespace trident {

struct RunInputs;

class FusedPlan final : public Plan {
 public:
  FusedPlan(const Definition& definition, Program program, const Host& host)
      : kind_(definition.kind), name_(definition.name), title_(definition.Title()), runs_(std::move(program), host) {}

  Definition::Kind kind() const { return kind_; }
  const std::string& title() const { return title_; }
  const Program& program() const { return runs_.program(); }

  const std::string& name() const override { return name_; }
  bool writes_state() const override { return program().traits.state_writes != 0; }
  bool writes_local_state() const override { return program().traits.writes_local.has_value(); }
  bool calls_functions() const override { return program().traits.calls; }
  Cancel Start(Call call, Done done) const override;
  absl::StatusOr<Reply> Execute(Call call) const override;
  absl::StatusOr<Tables> RunBatch(const Tables& inputs) const override;
  absl::Status RunStream(StreamBatch& batch, Dispatcher* dispatcher) const;

 private:
  absl::StatusOr<Reply> RunAndWait(Call&& call, const RunInputs& inputs) const;

  Definition::Kind kind_;
  std::string name_;
  std::string title_;
  mutable RunPool runs_;
};

class Compiled final : public CompiledTopology, public std::enable_shared_from_this<Compiled> {
 public:
  Compiled(const Blueprint& blueprint, Engine& engine);

  ~Compiled() override;

  Services& services() { return services_; }
  StateCatalog& states() { return host_.states; }
  const Host& host() const { return host_; }
  const StreamPlan& last_stream() const { return *streams_.back(); }
  // These throw Error: if the name is taken, and if the store would be misread. Without a store it makes its own.
  void Add(const Definition& definition, Program program, std::unique_ptr<StreamPlan> stream);
  void Attach(std::shared_ptr<Store> store);

  Cancel Dispatch(std::string_view function, Call call, Done done) override;
  std::vector<std::shared_ptr<const Plan>> functions() const override;
  absl::StatusOr<std::shared_ptr<const Plan>> Find(std::string_view name) const override;
  absl::Status Open(OpenOptions options) override;
  absl::Status Load(Dispatcher* dispatcher) override;
  std::vector<std::string> streams() const override;
  absl::StatusOr<std::unique_ptr<StreamRunner>> NewRunner(std::string_view name, RunnerOptions options) override;
  absl::StatusOr<std::string> Execute(std::string_view function, std::string_view args) const override;
  std::string Explain() const override;
  std::string ExplainDot() const override;

 private:
  absl::Status RunToEnd(const StreamPlan& stream, Dispatcher* dispatcher, const std::function<bool()>& abandoned);
  absl::StatusOr<const FusedPlan*> PlanOf(std::string_view name) const;

  Services services_;

  Host host_;
  std::vector<std::unique_ptr<FusedPlan>> plans_;
  std::map<std::string, const FusedPlan*, std::less<>> callable_;
  std::vector<std::unique_ptr<StreamPlan>> streams_;
  bool opened_ = false;
};

}  // namespace trident
