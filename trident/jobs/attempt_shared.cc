// An attempt's part in a shared run. Claims keep servers from doing the same work; what counts each row once is that a
// slice's position is committed with its rows, and only by a server that began from the stored one.
#include <algorithm>
#include <future>
#include <random>

#include "trident/jobs/attempt.h"
#include "trident/state/trouble.h"
#include "trident/text/message.h"

namespace trident {
namespace {

constexpr std::chrono::milliseconds kPoll(100);
// A slice uses all cores, and a second fills its waits for the store. More would be kept from other servers.
constexpr size_t kMostClaims = 2;
// In one poll. Many idle servers would otherwise each ask for every slice that the others hold.
constexpr size_t kMostAsks = 4;

}  // namespace

// Runs what this server can claim of one step, until all of it has completed somewhere or has failed here.
class Attempt::Share {
 public:
  Share(Attempt& attempt, const StepPlan& step, const SharedStep& shared, Compiled& compiled, Takers takers)
      : attempt_(attempt), step_(step), shared_(shared), compiled_(compiled), takers_(takers) {
    units_.resize(takers == Takers::kBySlice ? step.partitions : 1);
    for (size_t partition = 0; partition < step.partitions; ++partition) {
      units_[partition % units_.size()].partitions.push_back(partition);
    }
    // Servers that begin together would otherwise all ask for the same slices.
    std::ranges::shuffle(units_, std::mt19937(std::random_device()()));
  }

  ~Share() {
    for (Unit& unit : units_) {
      while (unit.work.valid() && unit.work.wait_for(std::chrono::milliseconds(1)) != std::future_status::ready)
        Yield(unit);
      if (unit.claimed) Disclaim(unit);
    }
  }

  bool Run() {
    for (bool first = true; !attempt_.Pause(first ? std::chrono::milliseconds(0) : kPoll, &ended_); first = false) {
      try {
        if (const std::optional<bool> completed = Advance()) return *completed;
      } catch (const Error&) {
        if (!IsStoreTrouble(CurrentFailure(""))) throw;
      }
    }
    throw Error(absl::StatusCode::kCancelled, "it was stopped");
  }

 private:
  // What is claimed at once.
  struct Unit {
    std::vector<size_t> partitions;
    bool claimed = false;
    bool failed = false;
    std::future<void> work;
    // Set just before `work` is ready.
    bool ended = false;
  };

  // Says whether the step has completed, once there is no more to do.
  std::optional<bool> Advance() {
    for (Unit& unit : units_) Collect(unit);
    const SharedRun::Stage stage = attempt_.shared_->Attend();
    const std::vector<std::optional<StepStatus>> completed = attempt_.TakeCompleted(step_, shared_, stage);
    if (stage == SharedRun::Stage::kCancelled) return false;
    const auto is_done = [&](const Unit& unit) {
      return std::ranges::all_of(unit.partitions, [&](size_t partition) { return completed[partition].has_value(); });
    };
    size_t claims = 0;
    for (Unit& unit : units_) {
      if (!unit.work.valid()) continue;
      ++claims;
      if (is_done(unit) || !Claim(unit)) Yield(unit);
    }
    for (size_t left = units_.size(), asks = 0; left > 0 && claims < kMostClaims && asks < kMostAsks; --left) {
      Unit& unit = units_[next_++ % units_.size()];
      if (unit.work.valid() || unit.failed || is_done(unit)) continue;
      ++asks;
      if (!Claim(unit)) continue;
      ++claims;
      unit.work = std::async(std::launch::async, [this, &unit] { Work(unit); });
    }
    if (claims != 0 || !std::ranges::all_of(units_, [&](const Unit& unit) { return unit.failed || is_done(unit); })) {
      return std::nullopt;
    }
    const bool failed = std::ranges::any_of(units_, &Unit::failed);
    if (failed && takers_ == Takers::kOwner) TellOwnersFailure();
    return !failed;
  }

  std::string ClaimOf(const Unit& unit) const { return shared_.RecordOf(unit.partitions.front()); }

  // Throws Error if the owner has failed, as nothing would end the wait for it.
  bool IsOwner() {
    if (shared_.Owns(attempt_.start_.token)) return true;
    const std::string title = step_.definition->Title();
    if (!std::exchange(told_of_owner_, true)) {
      attempt_.options_.log(
          Cat(title, " writes both files and a shared store, so only the server that began it can run ",
              "it, and this one waits. If that server is gone for good, cancel the run. To let others ",
              "take over, write the files in a step of their own"));
    }
    const std::string failure = shared_.OwnersFailure();
    // The owner may be about to go on from the failure that this run has already had.
    if (failure.empty() || failure == attempt_.start_.status.cause.message()) return false;
    throw Error(absl::StatusCode::kFailedPrecondition, failure);
  }

  void TellOwnersFailure() {
    const JobStatus run = attempt_.record().status;
    const std::string cause =
        Cat(step_.definition->Title(), " has failed on the only server that can run it, in attempt ", run.attempts,
            ": ", std::string(run.cause.message()));
    attempt_.Patiently([&] { shared_.SetOwnersFailure(attempt_.job_.Shown(cause)); });
  }

  bool Claim(Unit& unit) {
    if (takers_ == Takers::kOwner) return IsOwner();
    unit.claimed = true;
    return attempt_.history_.store().Claim(attempt_.shared_->records().slot(), ClaimOf(unit));
  }

  void Disclaim(Unit& unit) try {
    unit.claimed = false;
    attempt_.history_.store().Disclaim(attempt_.shared_->records().slot(), ClaimOf(unit));
  } catch (const Error&) {
    // It lapses by itself.
  }

  void Collect(Unit& unit) {
    std::unique_lock lock(attempt_.mutex_);
    if (!std::exchange(unit.ended, false)) return;
    for (const size_t partition : unit.partitions) {
      const std::string slice = step_.SliceName(partition);
      attempt_.claimed_.erase(slice);
      unit.failed = unit.failed || attempt_.StatusOf(slice).state == RunState::kFailed;
    }
    lock.unlock();
    unit.work.get();
    if (unit.claimed) Disclaim(unit);
  }

  void Yield(const Unit& unit) {
    for (const size_t partition : unit.partitions) attempt_.Yield(step_.SliceName(partition));
  }

  void Work(Unit& unit) {
    try {
      RunUnit(unit);
    } catch (...) {
      // After an outage it is claimed again.
      const absl::Status cause = CurrentFailure("");
      const std::lock_guard lock(attempt_.mutex_);
      if (!IsStoreTrouble(cause) && !attempt_.stopping_)
        attempt_.Fail(step_, step_.SliceName(unit.partitions.front()), cause);
    }
    const std::lock_guard lock(attempt_.mutex_);
    unit.ended = ended_ = true;
    attempt_.changed_.notify_all();
  }

  void RunUnit(const Unit& unit) {
    // The server that held the claim may have completed it just now.
    const std::vector<std::optional<StepStatus>> completed = shared_.Completed();
    if (std::ranges::all_of(unit.partitions, [&](size_t partition) { return completed[partition].has_value(); }))
      return;
    const bool afresh = takers_ == Takers::kAfresh;
    const bool by_slice = takers_ == Takers::kBySlice;
    if (by_slice) shared_.CheckInput(compiled_, std::nullopt);
    if (takers_ == Takers::kOwner) shared_.SetOwnersFailure("");
    const auto skipped = std::make_shared<std::atomic<uint64_t>>(0);
    for (const std::optional<StepStatus>& slice : completed) *skipped += by_slice && slice ? slice->counts.skipped : 0;
    std::vector<size_t> left;
    for (const size_t partition : unit.partitions) {
      const uint64_t stored = afresh ? 0 : shared_.Record(compiled_, partition).counts.skipped;
      const std::lock_guard lock(attempt_.mutex_);
      const StepStatus& slice = attempt_.StatusOf(step_.SliceName(partition));
      *skipped += afresh ? slice.counts.skipped : stored;
      if (slice.state != RunState::kCompleted) left.push_back(partition);
      attempt_.claimed_[slice.name] = false;
    }
    const bool all = SideBySide(left.size(), [&](size_t index) {
      RunnerOptions options = attempt_.OptionsOf(step_, left[index], skipped);
      if (!afresh) options.record = shared_.RecordOf(left[index]);
      if (by_slice) options.run = shared_.SinkRun();
      return attempt_.RunSlice(compiled_, step_, std::move(options));
    });
    if (!all) return KeepLeftovers(left);
    if (by_slice) shared_.CheckInput(compiled_, unit.partitions.front());
    for (const size_t partition : unit.partitions) {
      std::unique_lock lock(attempt_.mutex_);
      const StepStatus slice = attempt_.StatusOf(step_.SliceName(partition));
      lock.unlock();
      shared_.Complete(slice);
    }
  }

  // What the sinks have saved is needed here to discard it.
  void KeepLeftovers(const std::vector<size_t>& partitions) const {
    if (takers_ != Takers::kOwner) return;
    const History& history = attempt_.history_;
    for (const size_t partition : partitions) {
      history.store().Apply(
          {.changes = {history.WriteStep(attempt_.start_, step_.SliceName(partition), Keeping::kDurable,
                                         shared_.Record(compiled_, partition).ToValue())}});
    }
  }

  Attempt& attempt_;
  const StepPlan& step_;
  const SharedStep& shared_;
  Compiled& compiled_;
  Takers takers_;
  std::vector<Unit> units_;
  size_t next_ = 0;
  bool told_of_owner_ = false;
  // Whether any has. The attempt's lock guards this and each Unit::ended.
  bool ended_ = false;
};

bool Attempt::Pause(std::chrono::milliseconds time, bool* news) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, time, [&] { return stopping_ || (news != nullptr && std::exchange(*news, false)); });
  return stopping_ || Clock::now() >= deadline_;
}

void Attempt::Patiently(const std::function<void()>& act) {
  while (true) {
    try {
      return act();
    } catch (const Error&) {
      if (!IsStoreTrouble(CurrentFailure("")) || Pause(kPoll)) throw;
    }
  }
}

void Attempt::Yield(const std::string& slice) {
  std::unique_lock lock(mutex_);
  if (claimed_.contains(slice)) claimed_[slice] = true;
  const std::shared_ptr<StreamRunner> runner = live_.contains(slice) ? live_.at(slice).runner : nullptr;
  lock.unlock();
  if (runner != nullptr) runner->Stop();
}

// A slice's source is opened after its position has been read. If the run is still under way then, its records had not
// been dropped, and that position is the true one.
SourceSpec Attempt::Guarded(const StepPlan& step, SourceSpec source) {
  source.open = [this, &step, open = source.open](const SourceContext& context, const Schema& schema) {
    const std::string slice = step.SliceName(context.partition);
    std::unique_lock lock(mutex_);
    const bool claimed = claimed_.contains(slice);
    lock.unlock();
    if (!claimed || shared_->Attend() == SharedRun::Stage::kUnderWay) return open(context, schema);
    lock.lock();
    claimed_[slice] = true;
    throw Error(absl::StatusCode::kCancelled, "the run is over");
  };
  return source;
}

std::vector<std::optional<StepStatus>> Attempt::TakeCompleted(const StepPlan& step, const SharedStep& shared,
                                                              SharedRun::Stage stage) {
  std::vector<std::optional<StepStatus>> slices = shared.Completed();
  const std::lock_guard lock(mutex_);
  cancelled_ = cancelled_ || stage == SharedRun::Stage::kCancelled;
  uint64_t skipped = 0;
  for (size_t partition = 0; partition < slices.size(); ++partition) {
    std::optional<StepStatus>& slice = slices[partition];
    const std::string name = step.SliceName(partition);
    // A later run has dropped its records.
    if (!slice && stage == SharedRun::Stage::kCompleted) slice = {name, RunState::kCompleted};
    if (!slice) continue;
    skipped += slice->counts.skipped;
    if (!claimed_.contains(name)) StatusOf(name) = *slice;
  }
  // No server sees what the others are skipping until their slices end.
  if (const std::optional<uint64_t> limit = step.definition->options.on_error.skip_limit; limit && skipped > *limit) {
    throw Error(
        Cat(step.definition->Title(), " has skipped ", skipped, " rows on all servers, over its limit of ", *limit));
  }
  return slices;
}

std::optional<bool> Attempt::RunShared(const StepPlan& step, bool begun, std::shared_ptr<Compiled>& compiled) {
  const bool failing = std::ranges::count(job_.on_failure.Steps(), &step) != 0;
  const std::vector<const StepPlan*> steps = (failing ? job_.on_failure : job_.flow).Steps();
  const SharedStep shared(*shared_, step, failing ? start_.status.attempts + 1 : 0);
  bool completed = false;
  Takers takers = Takers::kEveryone;
  Patiently([&] {
    // Without compiling it, as its input may be gone.
    completed = std::ranges::all_of(TakeCompleted(step, shared, SharedRun::Stage::kUnderWay),
                                    &std::optional<StepStatus>::has_value);
    if (completed) return;
    compiled = Open(step, begun, &takers);
    if (takers != Takers::kEveryone) shared.Enter(std::ranges::find(steps, &step) - steps.begin(), *compiled);
    if (takers == Takers::kBySlice) shared.CheckInput(*compiled, std::nullopt);
  });
  if (completed) return true;
  if (takers == Takers::kEveryone) return std::nullopt;
  return Share(*this, step, shared, *compiled, takers).Run();
}

}  // namespace trident
