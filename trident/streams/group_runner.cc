// A stream whose partitions are divided among servers. Each that this one is given has a runner and a record of its
// own.
#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <map>
#include <mutex>

#include "trident/state/own_thread.h"
#include "trident/streams/counts.h"
#include "trident/streams/record.h"
#include "trident/streams/roster.h"
#include "trident/streams/runner.h"
#include "trident/text/message.h"

namespace trident {
namespace {

using State = StreamStatus::State;

constexpr std::chrono::milliseconds kCheck(50);
// How often it looks at what the other servers have done.
constexpr std::chrono::seconds kRound(3);

bool Halted(State state) { return state == State::kSuspended || state == State::kFailed; }

void AddCommitted(StreamStatus& all, const StreamStatus& one) {
  AddCounts(all.counts, one.counts);
  all.last_commit = std::max(all.last_commit, one.last_commit);
}

void AddTo(StreamStatus& all, const StreamStatus& one) {
  AddCommitted(all, one);
  all.watermark = std::max(all.watermark, one.watermark);
  all.lag = all.lag && one.lag ? std::optional(*all.lag + *one.lag) : std::nullopt;
  if (Halted(all.state) || (!Halted(one.state) && one.state != State::kRetrying)) return;
  all.state = one.state;
  all.cause = one.cause;
}

class GroupRunner final : public StreamRunner {
 public:
  GroupRunner(std::shared_ptr<const void> topology, const StreamPlan& plan, const Host& host, RunnerOptions options)
      : topology_(std::move(topology)), plan_(plan), host_(host), options_(std::move(options)) {
    try {
      if (store().trouble(records()).ok()) ShowRecords(*(*store().ForRun(false, After(kShowingTime)))[records()]);
    } catch (const Error&) {
      // The next round shows them.
    }
  }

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
    for (const auto& [partition, status] : stored_) {
      if (!runners.contains(partition)) AddCommitted(all, status);
    }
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
          {[this](const std::vector<size_t>& owned, size_t partitions) { Assign(owned, partitions); },
           [this](const absl::Status& why) { Show(why.ok() ? State::kRunning : State::kRetrying, why); }, host_.log});
      leaving_ = false;
      watcher_.Start([this] { Watch(); });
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

  Store& store() const { return *host_.store; }
  Slot records() const { return host_.slots[plan_.records]; }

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

  void ShowRecords(const StateView& view) {
    std::map<size_t, StreamStatus> stored;
    ForEachRecord(view, Cat(StreamRecord::kPrefix, name(), kPartitionOf), store().collide_hashes(),
                  [&](std::string_view partition, ValueView value) {
                    const StreamRecord record = StreamRecord::FromValue(value);
                    if (record.counts.batches == 0) return;
                    stored[std::stoul(std::string(partition))] = {.counts = record.counts, .last_commit = record.time};
                  });
    const std::lock_guard lock(mutex_);
    stored_.swap(stored);
  }

  void Watch() {
    const GiveUp leaving = [this] { return leaving_.load(); };
    Roster roster(store(), records(), name(), leaving);
    for (std::unique_lock lock(mutex_); !leaving_;) {
      const Assignment assignment = assignment_;
      lock.unlock();
      try {
        const std::shared_ptr<const Snapshot> now = store().ForRun(true, leaving);
        ShowRecords(*(*now)[records()]);
        Adopt(assignment, roster.Keep(assignment, *(*now)[records()]));
      } catch (const std::exception&) {
        // The runners meet the store's trouble too, and show it.
      }
      lock.lock();
      changed_.wait_for(lock, kRound, [&] { return leaving_ || assignment_ != assignment; });
    }
  }

  void Leave() {
    if (const std::lock_guard lock(mutex_); !leaving_.exchange(true)) changed_.notify_all();
    watcher_.Join();
    membership_ = nullptr;
    Assign({}, 0);
  }

  void Assign(const std::vector<size_t>& owned, size_t partitions) {
    const std::lock_guard turn(assigning_);
    std::unique_lock lock(mutex_);
    // Each runner's windows wait for the partitions that it was told of.
    const bool recount = assignment_.partitions != partitions && !plan_.windows.empty();
    assignment_ = {{owned.begin(), owned.end()}, partitions, std::chrono::steady_clock::now()};
    changed_.notify_all();
    lock.unlock();
    Run(assignment_.owned, recount);
  }

  void Adopt(const Assignment& assignment, std::set<size_t> unread) {
    const std::lock_guard turn(assigning_);
    if (assignment != assignment_) return;
    for (const Runners running = runners(); const size_t partition : unread) {
      if (running.contains(partition)) continue;
      host_.log(Cat("stream ", Quote(name()), " takes on partition ", partition, " of ", plan_.source.description,
                    ", which no server reads into its states; if another program, stream or deployment has it, give "
                    "this stream a `group` of its own"));
    }
    unread.insert(assignment.owned.begin(), assignment.owned.end());
    Run(std::move(unread), false);
  }

  // Stops the runners of all other partitions, and with `anew` those of these too.
  void Run(std::set<size_t> owned, bool anew) {
    Runners kept = runners();
    std::erase_if(kept, [&](const auto& one) {
      if (!anew && owned.erase(one.first) != 0) return false;
      one.second->Stop();
      StreamStatus last = one.second->status();
      const std::lock_guard lock(mutex_);
      stored_[one.first] = std::move(last);
      return true;
    });
    for (const size_t partition : owned) {
      RunnerOptions options = options_;
      options.record = PartitionRecord(plan_.name, partition);
      options.partition = partition;
      options.partitions = assignment_.partitions;
      (kept[partition] = NewLoneRunner(topology_, plan_, host_, std::move(options)))->Start();
    }
    const std::lock_guard lock(mutex_);
    runners_.swap(kept);
  }

  const std::shared_ptr<const void> topology_;
  const StreamPlan& plan_;
  const Host& host_;
  const RunnerOptions options_;

  std::mutex controlling_;  // Start and Stop take turns.
  std::shared_ptr<void> membership_;
  OwnThread watcher_;
  std::atomic<bool> leaving_ = false;

  // Held while runners are started and stopped. `assignment_` changes under both this and `mutex_`.
  std::mutex assigning_;

  mutable std::mutex mutex_;  // Guards all below.
  std::condition_variable changed_;
  State state_ = State::kStopped;
  absl::Status cause_;
  Assignment assignment_;
  Runners runners_;
  // The counts of each partition, as last seen. A runner's are newer.
  std::map<size_t, StreamStatus> stored_;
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
