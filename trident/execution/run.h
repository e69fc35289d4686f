#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "trident/engine.h"
#include "trident/execution/lane.h"
#include "trident/execution/lineage.h"
#include "trident/execution/stream_batch.h"
#include "trident/plan.h"
#include "trident/state/transaction.h"

namespace trident {

class RunPool;

// What a run has beside a call. Each outlives `done`.
struct RunInputs {
  // For a batch plan.
  const Tables* inputs = nullptr;
  Tables* outputs = nullptr;
  StreamBatch* stream = nullptr;
};

// Told when a run is stopped, on the stopping thread, to interrupt a step that cannot poll.
class StopListener {
 public:
  virtual void OnStop() = 0;

 protected:
  ~StopListener() = default;
};

// All that one batch changes while it goes through a program. It runs the pipelines one after another: on its first
// lane while the work is small, and as a phase of numbered morsels over further lanes when it is not.
class Run : public std::enable_shared_from_this<Run> {
 public:
  explicit Run(RunPool& pool);
  ~Run();

  // Takes `self`, its only owner, until it ends.
  static Cancel Start(std::shared_ptr<Run> self, Call&& call, Done&& done, Place place, const RunInputs& inputs = {});

  const Host& host() const;
  const Program& program() const { return program_; }
  Engine& engine() const { return engine_; }
  const EngineOptions& options() const { return engine_.options(); }
  Budget& budget() { return budget_; }
  // Differs for each batch that this object runs.
  uint64_t batch() const { return batch_; }
  Call& call() { return call_; }
  Dispatcher& dispatcher() const;
  Transaction& transaction() { return transaction_; }
  // Null unless it is a batch of a stream.
  StreamBatch* stream_batch() const { return stream_; }
  const Table* input(const std::string& name) const;

  // What the calls that this run makes descend from.
  std::shared_ptr<const Lineage> LineageOfCalls();

  Sink& sink(size_t slot) const { return *sinks_[slot]; }
  Source& source(size_t slot) const { return *sources_[slot]; }
  std::unique_ptr<Output> NewOutput(std::span<const Type> types) {
    return std::make_unique<Output>(types, budget_, stopped_);
  }

  // A table's memory is the run's, which is then kept until the caller drops it.
  void SetReply(std::string text, bool bytes);
  void SetTable(std::string name, Schema schema, const Chunk& rows);

  bool stopped() const { return stopped_.load(std::memory_order_relaxed); }
  void CheckStop() const {
    if (stopped()) [[unlikely]] {
      Output::ThrowStopped();
    }
  }
  void AddListener(StopListener& listener);
  void RemoveListener(StopListener& listener);

  Waker WakerOf(Lane& lane);

 private:
  // Work that the further lanes share: a source's morsels, rows that a step made, or a sink's tasks.
  struct Phase {
    enum class Kind : uint8_t { kSource, kSpread, kTasks };

    Kind kind = Kind::kSource;
    NodeId node = 0;
    size_t tasks = 0;
    uint32_t first_morsel = 0;
    std::atomic<size_t> next = 0;
    std::atomic<size_t> turn = 0;
    std::atomic<size_t> lanes = 0;
  };

  void Drive(Lane* lane, Place place);
  void Post(Lane& lane);
  // Readies it to outlast the call of Start.
  void Escape();
  void Stop(uint64_t generation, absl::Status why);

  // The first lane's work: the schedule.
  Halt Advance();
  Halt AdvancePipeline(NodeId source);
  Halt AdvanceSink(NodeId sink);
  Halt Fork(Phase::Kind kind, NodeId node, size_t tasks);
  // A further lane's work: the phase.
  Halt Help(Lane& lane);
  void OpenMorsel(Lane& lane, NodeId source, size_t morsel);

  void Complete();
  Store::Ticket CommitState();
  absl::StatusOr<Reply> Conclude();
  static void Retire(std::shared_ptr<Run> self, bool reuse);

  RunPool& pool_;
  const Program& program_;
  Engine& engine_;
  Budget budget_;
  Transaction transaction_;
  std::vector<std::unique_ptr<Operator>> operators_;
  std::vector<Sink*> sinks_;
  std::vector<Source*> sources_;
  Lane first_;

  std::shared_ptr<Run> self_;
  std::shared_ptr<const void> topology_;  // Held from Escape on.
  uint64_t batch_ = 0;
  Call call_;
  Done done_;
  const Tables* inputs_ = nullptr;
  Tables* outputs_ = nullptr;
  StreamBatch* stream_ = nullptr;
  Cancel* cancel_ = nullptr;
  std::optional<Engine::Timer> timer_;
  Reply reply_;
  Tables tables_;

  // Where the first lane is: the entry of the schedule, and the morsel or the task and round within it.
  size_t entry_ = 0;
  bool entered_ = false;
  size_t next_ = 0;
  size_t count_ = 0;
  size_t round_ = 0;
  Work work_;
  uint32_t morsels_ = 0;
  Phase phase_;

  std::atomic<bool> stopped_ = false;
  std::mutex mutex_;  // Guards all below, against other threads' Stop.
  uint64_t generation_ = 0;
  absl::Status error_;
  std::vector<std::unique_ptr<Lane>> lanes_;
  std::vector<StopListener*> listeners_;
  std::shared_ptr<CallTree> tree_;
};

// A value for each lane, made when that lane first asks for it.
template <typename T>
class PerLane {
 public:
  explicit PerLane(const Run& run) : values_(run.options().threads + 1) {}

  template <typename... Arguments>
  T& Get(size_t lane, Arguments&&... arguments) {
    if (values_[lane] == nullptr) [[unlikely]] {
      values_[lane] = std::make_unique<T>(std::forward<Arguments>(arguments)...);
      if (lane != 0) spread_.store(true, std::memory_order_relaxed);
    }
    return *values_[lane];
  }

  // These are for when no lane is at work.
  T* first() const { return values_[0].get(); }
  bool spread() const { return spread_.load(std::memory_order_relaxed); }
  std::vector<T*> all() const {
    std::vector<T*> made;
    for (const auto& value : values_) {
      if (value != nullptr) made.push_back(value.get());
    }
    return made;
  }

 private:
  std::vector<std::unique_ptr<T>> values_;
  std::atomic<bool> spread_ = false;
};

}  // namespace trident
