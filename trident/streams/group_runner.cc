// A stream whose partitions are divided among servers. Each that this one is given has a runner and a record of its
// own.
#include <algorithm>
#include <condition_variable>
#include <map>
#include <mutex>

#include "trident/streams/runner.h"
#include "trident/text/message.h"

namespace trident {
namespace {

using State = StreamStatus::State;

constexpr std::chrono::milliseconds kCheck(50);

bool Halted(State state) { return state == State::kSuspended || state == State::kFailed; }

void AddTo(StreamStatus& all, const StreamStatus& one) {
  for (const auto count : {&StreamCounts::batches, &StreamCounts::read, &StreamCounts::written, &StreamCounts::filtered,
                           &StreamCounts::skipped, &StreamCounts::late}) {
    all.counts.*count += one.counts.*count;
  }
  all.last_commit = std::max(all.last_commit, one.last_commit);
  all.watermark = std::max(all.watermark, one.watermark);
  all.lag = all.lag && one.lag ? std::optional(*all.lag + *one.lag) : std::nullopt;
  if (Halted(all.state) || (!Halted(one.state) && one.state != State::kRetrying)) return;
  all.state = one.state;
  all.cause = one.cause;
}

class GroupRunner final : public StreamRunner {
 public:
  GroupRunner(std::shared_ptr<const void> topology, const StreamPlan& plan, const Host& host, RunnerOptions options)
      : topology_(std::move(topology)), plan_(plan), host_(host), options_(std::move(options)) {}

  ~GroupRunner() override { Stop(); }

  const std::string& name() const override { return plan_.name; }
  const Schema& schema() const override { return plan_.schema; }
  const std::string& source_type() const override { return plan_.source.type; }
  bool finite() const override { return false; }
  bool shared() const override { return true; }

  StreamStatus status() const override {
    std::unique_lock lock(mutex_);
    StreamStatus all{.state = state_, .cause = cause_, .lag = 0};
    const Runners runners = runners_;
    lock.unlock();
    if (all.state != State::kRunning) all.lag.reset();
    all.partitions.emplace();
    for (const auto& [partition, runner] : runners) {
      all.partitions->push_back(partition);
      AddTo(all, runner->status());
    }
    return all;
  }

  void Start() override {
    const std::lock_guard turn(controlling_);
    if (Halted(status().state)) Leave();
    if (membership_ != nullptr) return;
    Show(State::kRunning, absl::OkStatus());
    try {
      membership_ = plan_.source.join(
          {[this](std::vector<size_t> owned, size_t partitions) { Assign(std::move(owned), partitions); },
           [this](const absl::Status& why) { Show(why.ok() ? State::kRunning : State::kRetrying, why); }, host_.log});
    } catch (...) {
      const absl::Status cause = CurrentFailure("");
      host_.log(Cat("stream ", Quote(name()), " is suspended: ", std::string(cause.message())));
      Show(State::kSuspended, cause);
    }
  }

  void Stop() override {
    const std::lock_guard turn(controlling_);
    Leave();
    Show(State::kStopped, absl::OkStatus());
  }

  absl::Status Await(const std::function<bool()>& abandoned) override {
    while (true) {
      const StreamStatus now = status();
      if (now.state == State::kStopped || Halted(now.state)) return now.cause;
      if (abandoned && abandoned()) return absl::CancelledError(Cat("gave up waiting for stream ", Quote(name())));
      std::unique_lock lock(mutex_);
      changed_.wait_for(lock, kCheck);
    }
  }

  absl::Status Settle() override {
    absl::Status outcome;
    for (const auto& [partition, runner] : runners()) outcome.Update(runner->Settle());
    return outcome;
  }

  void Push(Table /*rows*/, std::string /*id*/, std::function<void(absl::Status)> done) override {
    done(NotPushed(plan_));
  }

 private:
  using Runners = std::map<size_t, std::shared_ptr<StreamRunner>>;

  Runners runners() const {
    const std::lock_guard lock(mutex_);
    return runners_;
  }

  void Show(State state, absl::Status cause) {
    const std::lock_guard lock(mutex_);
    state_ = state;
    cause_ = std::move(cause);
    changed_.notify_all();
  }

  void Leave() {
    membership_ = nullptr;
    Assign({}, 0);
  }

  void Assign(std::vector<size_t> owned, size_t partitions) {
    // Each runner's windows wait for the partitions that it was told of.
    const bool recount = std::exchange(partitions_, partitions) != partitions && !plan_.windows.empty();
    Runners kept = runners();
    std::erase_if(kept, [&](const auto& one) {
      const bool stays = !recount && std::erase(owned, one.first) != 0;
      if (!stays) one.second->Stop();
      return !stays;
    });
    for (const size_t partition : owned) {
      RunnerOptions options = options_;
      options.record = PartitionRecord(plan_.name, partition);
      options.partition = partition;
      options.partitions = partitions;
      (kept[partition] = NewLoneRunner(topology_, plan_, host_, std::move(options)))->Start();
    }
    const std::lock_guard lock(mutex_);
    runners_.swap(kept);
  }

  const std::shared_ptr<const void> topology_;
  const StreamPlan& plan_;
  const Host& host_;
  const RunnerOptions options_;
  size_t partitions_ = 0;  // Assign's own.

  std::mutex controlling_;  // Start and Stop take turns.
  std::shared_ptr<void> membership_;

  mutable std::mutex mutex_;  // Guards all below.
  std::condition_variable changed_;
  State state_ = State::kStopped;
  absl::Status cause_;
  Runners runners_;
};

}  // namespace

std::string PartitionRecord(const std::string& stream, size_t partition) {
  return Cat(stream, kPartitionOf, partition, ")");
}

std::unique_ptr<StreamRunner> NewStreamRunner(std::shared_ptr<const void> topology, const StreamPlan& plan,
                                              const Host& host, RunnerOptions options) {
  if (SharingOf(plan, host) != Sharing::kPartitions)
    return NewLoneRunner(std::move(topology), plan, host, std::move(options));
  return std::make_unique<GroupRunner>(std::move(topology), plan, host, std::move(options));
}

}  // namespace trident
