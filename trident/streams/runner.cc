// A stream's thread: when it works, waits, tries again and stops.
#include "trident/streams/runner.h"

#include "trident/state/own_thread.h"
#include "trident/state/trouble.h"
#include "trident/streams/pipeline.h"
#include "trident/text/message.h"

namespace trident {
namespace {

using State = StreamStatus::State;
using std::chrono::milliseconds;

// How long pushes that are waiting may delay a stop.
constexpr std::chrono::seconds kGrace(5);
constexpr milliseconds kLongestWait(60'000);
constexpr milliseconds kLongestOutageWait(2000);
constexpr milliseconds kAbandonCheck(50);
constexpr milliseconds kStandbyCheck(250);
constexpr size_t kDefaultRetries = 3;

// Whether the stream can go on only from what is stored.
bool MustReopen(const Pipeline& pipeline, const absl::Status& failure) {
  return IsStoreTrouble(failure) || pipeline.spoiled();
}

class Runner final : public StreamRunner {
 public:
  Runner(std::shared_ptr<const void> topology, const StreamPlan& plan, const Host& host, RunnerOptions options)
      : topology_(std::move(topology)),
        plan_(plan),
        sharing_(SharingOf(plan, host)),
        pushes_(plan.schema),
        around_{plan,
                host,
                std::move(options),
                pushes_,
                progress_,
                [this] { Wake(); },
                [this] { return stopping_.load(); },
                [this] { return halting_.load(); },
                [this](Cancel cancel) { OnStarted(std::move(cancel)); },
                [this](const StreamCounts& counts, int64_t time, std::optional<int64_t> watermark) {
                  const std::lock_guard lock(mutex_);
                  status_ = {status_.state, status_.cause, counts, time, watermark};
                }} {
    ShowRecord();
  }

  ~Runner() override { Stop(); }

  const std::string& name() const override { return plan_.name; }
  const Schema& schema() const override { return plan_.schema; }
  const std::string& source_type() const override { return plan_.source.type; }
  bool finite() const override { return plan_.source.finite; }

  bool shared() const override { return sharing_ != Sharing::kNone; }

  StreamStatus status() const override {
    const absl::Status trouble = store().trouble(records());
    const std::lock_guard lock(mutex_);
    StreamStatus status = status_;
    if (!trouble.ok() && running()) std::tie(status.state, status.cause) = std::pair(State::kRetrying, trouble);
    status.done = progress_.done;
    status.total = progress_.total;
    if (const int64_t lag = progress_.lag; lag >= 0) status.lag = lag;
    return status;
  }

  void Start() override {
    const std::lock_guard turn(controlling_);
    if (const std::lock_guard lock(mutex_); running()) return;
    thread_.Join();
    stopping_ = halting_ = false;
    ShowRecord();
    Show(State::kRunning);
    pushes_.Refuse(absl::OkStatus());
    thread_.Start([this] { Serve(); });
  }

  void Stop() override {
    const std::lock_guard turn(controlling_);
    std::unique_lock lock(mutex_);
    if (running() || status_.state == State::kStopped) pushes_.Refuse(Stopped());
    // First, so that a source which gives up because of the stop is not taken to have failed.
    if (!plan_.pushed()) halting_ = true;
    stopping_ = true;
    changed_.notify_all();
    if (plan_.pushed()) changed_.wait_for(lock, kGrace, [this] { return !running(); });
    halting_ = true;
    Cancel cancel = std::exchange(cancel_, nullptr);
    lock.unlock();
    if (cancel) cancel(Stopped());
    thread_.Join();
    pushes_.Flush();
  }

  absl::Status Await(const std::function<bool()>& abandoned) override {
    std::unique_lock lock(mutex_);
    if (!abandoned) changed_.wait(lock, [this] { return !running(); });
    while (!changed_.wait_for(lock, kAbandonCheck, [this] { return !running(); })) {
      lock.unlock();
      if (abandoned()) return absl::CancelledError(Cat("gave up waiting for stream ", Quote(name())));
      lock.lock();
    }
    return status_.cause;
  }

  absl::Status Settle() override {
    std::unique_lock lock(mutex_);
    const uint64_t asked = ++settles_asked_;
    woken_ = true;
    changed_.notify_all();
    changed_.wait(lock, [&] { return !running() || settles_done_ >= asked; });
    return status_.state == State::kStandby ? absl::OkStatus() : status_.cause;
  }

  void Push(Table rows, std::string id, std::function<void(absl::Status)> done) override {
    if (!plan_.pushed()) return done(NotPushed(plan_));
    pushes_.Add(std::move(rows), std::move(id), std::move(done));
    Wake();
  }

 private:
  bool running() const {
    return status_.state == State::kRunning || status_.state == State::kRetrying || status_.state == State::kStandby;
  }
  Store& store() const { return *around_.host.store; }
  Slot records() const { return around_.host.slots[plan_.records]; }
  std::string claim() const { return Cat(StreamRecord::kPrefix, name()); }
  absl::Status Stopped() const { return absl::UnavailableError(Cat("stream ", Quote(name()), " is stopped")); }

  void Wake() {
    const std::lock_guard lock(mutex_);
    woken_ = true;
    changed_.notify_all();
  }

  void OnStarted(Cancel cancel) {
    std::unique_lock lock(mutex_);
    if (!halting_) return cancel_.swap(cancel);
    lock.unlock();
    cancel(Stopped());
  }

  void Show(State state, absl::Status cause = absl::OkStatus()) {
    const std::lock_guard lock(mutex_);
    status_.state = state;
    status_.cause = std::move(cause);
    changed_.notify_all();
  }

  void ShowRecord() try {
    if (!store().trouble(records()).ok()) return;
    const StreamRecord record =
        StoredRecord(plan_, around_.host, around_.options, store().ForRun(false, After(kShowingTime)))
            .value_or(StreamRecord());
    around_.committed(record.counts, record.time, std::nullopt);
    const std::lock_guard lock(mutex_);
    if (record.counts.batches == 0) status_.last_commit.reset();
  } catch (const Error&) {
    // The pipeline meets this too, and reports it.
  }

  void Serve() {
    absl::Status cause;
    bool ended = false;
    for (failures_ = outages_ = 0; !ended;) {
      try {
        cause = absl::OkStatus();
        if (!AwaitClaim()) break;
        Pipeline pipeline(around_);
        cause = Flow(pipeline);
        ended = cause.ok() && pipeline.ended();
        if (ended) pipeline.Finish();
        if (cause.ok()) pipeline.Drain();
        if (!MustReopen(pipeline, cause)) break;
      } catch (const CommitLost&) {
        ended = false;
        cause = CurrentFailure("");
        if (sharing_ == Sharing::kNone) break;
      } catch (...) {
        ended = false;
        cause = CurrentFailure("");
      }
      if (!BackOff(cause)) break;
    }
    if (sharing_ == Sharing::kOne) Disclaim();
    if (ended || cause.ok() || halting_ || (stopping_ && IsStoreTrouble(cause)))
      return Show(ended ? State::kEnded : State::kStopped);
    const OnError& on_error = plan_.options.on_error;
    const bool failed = on_error.then == OnError::Then::kFail || absl::IsAborted(cause) || around_.options.no_retries;
    const std::string said =
        Cat("stream ", Quote(name()), failed ? " has failed: " : " is suspended: ", std::string(cause.message()));
    if (!around_.options.no_retries && plan_.kind == StreamPlan::Kind::kStream) around_.host.log(said);
    pushes_.Refuse(absl::UnavailableError(said));
    pushes_.Flush();
    Show(failed ? State::kFailed : State::kSuspended, cause);
  }

  // Returns false if the stream is stopped first.
  bool AwaitClaim() {
    bool stood_by = false;
    while (sharing_ == Sharing::kOne && !store().Claim(records(), claim())) {
      const std::string why = Cat("another server reads ", plan_.source.description, " into the shared store");
      if (!std::exchange(stood_by, true)) around_.host.log(Cat("stream ", Quote(name()), " stands by: ", why));
      ShowRecord();
      Show(State::kStandby, absl::AlreadyExistsError(why));
      std::unique_lock lock(mutex_);
      settles_done_ = settles_asked_;
      changed_.notify_all();
      if (changed_.wait_for(lock, kStandbyCheck, [this] { return stopping_.load(); })) return false;
    }
    if (stood_by) Show(State::kRunning);
    return true;
  }

  void Disclaim() try { store().Disclaim(records(), claim()); } catch (const Error&) {
    // It runs out by itself.
  }

  // Returns once the input has ended, the stream is stopped, or a batch has been given up.
  absl::Status Flow(Pipeline& pipeline) {
    while (!halting_ && (!stopping_ || !pushes_.empty())) {
      if (sharing_ == Sharing::kOne && !store().Claim(records(), claim()))
        throw Conflict("another server has the stream");
      std::unique_lock lock(mutex_);
      woken_ = false;
      const uint64_t settling = settles_asked_;
      lock.unlock();
      if (std::optional<Pipeline::Work> work = pipeline.Next()) {
        const absl::Status outcome = Process(pipeline, *work);
        if (outcome.ok()) continue;
        pipeline.GiveUp(*work, outcome);
        return outcome;
      }
      if (pipeline.ended()) break;
      Recovered();
      if (settling > settles_done_) pipeline.Drain();
      const int64_t due = pipeline.ask_at();
      const milliseconds wait(due == kNever ? 0 : std::min<int64_t>(due - around_.host.now(), 3'600'000));
      lock.lock();
      if (std::exchange(settles_done_, settling) != settling) changed_.notify_all();
      const auto roused = [this] { return woken_ || stopping_; };
      if (due == kNever) {
        changed_.wait(lock, roused);
      } else {
        changed_.wait_for(lock, wait, roused);
      }
    }
    return absl::OkStatus();
  }

  absl::Status Process(Pipeline& pipeline, Pipeline::Work& work) {
    absl::Status outcome = pipeline.Try(work);
    while (!outcome.ok() && !MustReopen(pipeline, outcome) && BackOff(outcome)) outcome = pipeline.Try(work);
    if (plan_.options.on_error.then == OnError::Then::kSkip && work.rows != nullptr && MayBeBadRow(outcome)) {
      do {
        outcome = pipeline.TrySkipping(work);
      } while (!outcome.ok() && !MayBeBadRow(outcome) && !absl::IsAborted(outcome) && !MustReopen(pipeline, outcome) &&
               BackOff(outcome));
    }
    if (outcome.ok()) Recovered();
    return outcome;
  }

  void Recovered() {
    if (std::exchange(failures_, 0) + std::exchange(outages_, 0) != 0) Show(State::kRunning);
  }

  // Waits, and returns whether to try again.
  bool BackOff(const absl::Status& cause) {
    const OnError& on_error = plan_.options.on_error;
    const bool skips = on_error.then == OnError::Then::kSkip && MayBeBadRow(cause);
    const size_t retries =
        on_error.retries.value_or(skips || plan_.kind != StreamPlan::Kind::kStream ? 0 : kDefaultRetries);
    // Another server got there first, which is no failure: the stream goes on from what is stored.
    if (IsConflict(cause) && !halting_ && outages_++ == 0) return true;
    const bool outage = IsStoreTrouble(cause) || (absl::IsUnavailable(cause) && !IsDiskFailure(cause) &&
                                                  !on_error.retries && plan_.kind == StreamPlan::Kind::kStream);
    if (stopping_ || (around_.options.no_retries && !IsConflict(cause)) || (!outage && failures_ >= retries))
      return false;
    const milliseconds wait =
        std::min<milliseconds>(on_error.first_wait * (1 << std::min<size_t>((outage ? outages_ : failures_)++, 20)),
                               outage ? kLongestOutageWait : kLongestWait);
    Show(State::kRetrying, cause);
    std::unique_lock lock(mutex_);
    return !changed_.wait_for(lock, wait, [this] { return stopping_.load(); });
  }

  std::shared_ptr<const void> topology_;
  const StreamPlan& plan_;
  const Sharing sharing_;
  PushQueue pushes_;
  SourceProgress progress_;
  const Surroundings around_;
  // The thread's own.
  size_t failures_ = 0;
  size_t outages_ = 0;

  std::mutex controlling_;  // Start and Stop take turns.
  OwnThread thread_;
  // Asked to stop once waiting pushes are done, and to stop now.
  std::atomic<bool> stopping_ = false;
  std::atomic<bool> halting_ = false;

  mutable std::mutex mutex_;  // Guards all below.
  std::condition_variable changed_;
  StreamStatus status_;
  Cancel cancel_;
  bool woken_ = false;
  uint64_t settles_asked_ = 0;
  uint64_t settles_done_ = 0;
};

}  // namespace

Sharing SharingOf(const StreamPlan& plan, const Host& host) {
  if (!host.store->shares(host.slots[plan.records])) return Sharing::kNone;
  if (plan.kind != StreamPlan::Kind::kStream) return Sharing::kOwnRecord;
  if (plan.pushed()) return plan.commits_outside ? Sharing::kOwnRecord : Sharing::kPushes;
  return plan.source.join ? Sharing::kPartitions : Sharing::kOne;
}

absl::Status NotPushed(const StreamPlan& plan) {
  return absl::FailedPreconditionError(Cat("stream ", Quote(plan.name), " reads ", plan.source.description,
                                           "; only one whose source is `push` takes rows"));
}

std::unique_ptr<StreamRunner> NewLoneRunner(std::shared_ptr<const void> topology, const StreamPlan& plan,
                                            const Host& host, RunnerOptions options) {
  return std::make_unique<Runner>(std::move(topology), plan, host, std::move(options));
}

}  // namespace trident
