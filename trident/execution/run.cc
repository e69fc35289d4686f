// A run's life: its start, its moves between threads, and its end. run_schedule.cc has the work in between.
#include "trident/execution/run.h"

#include "trident/execution/run_pool.h"
#include "trident/metrics/current_trace.h"
#include "trident/metrics/plan_meter.h"
#include "trident/text/message.h"

namespace trident {
namespace {

// A run that has grown past this gives its memory back rather than wait for another call.
constexpr size_t kMostReusedBytes = size_t{512} << 10;

absl::Status Expired() { return absl::DeadlineExceededError("the deadline passed"); }

}  // namespace

Budget& BudgetOf(Run& run) { return run.budget(); }

Run::Run(RunPool& pool)
    : pool_(pool),
      program_(pool.program()),
      engine_(pool.host().engine),
      budget_(engine_.options().max_memory_bytes),
      transaction_(pool.host(), *this),
      first_(*this, 0) {
  std::vector<std::span<const Type>> in_types(program_.operators.size());
  for (const Step& step : program_.steps) {
    if (step.node.role == Role::kSink) in_types[step.node.slot] = step.in_types;
  }
  for (const OperatorFactory& make : program_.operators) {
    operators_.push_back(make(*this, in_types[operators_.size()]));
    sinks_.push_back(dynamic_cast<Sink*>(operators_.back().get()));
    sources_.push_back(dynamic_cast<Source*>(operators_.back().get()));
  }
}

Run::~Run() = default;

Cancel Run::Start(std::shared_ptr<Run> self, Call&& call, Done&& done, Place place, const RunInputs& inputs) {
  Run& run = *self;
  Cancel cancel;
  run.self_ = std::move(self);
  ++run.batch_;
  run.call_ = std::move(call);
  run.done_ = std::move(done);
  run.inputs_ = inputs.inputs;
  run.outputs_ = inputs.outputs;
  run.stream_ = inputs.stream;
  run.cancel_ = &cancel;
  run.first_.at_ = 0;
  if (run.call_.profile != nullptr) [[unlikely]] {
    run.first_.tally_.BeginAlone();
  } else {
    run.first_.tally_.Begin(run.options().metrics, inputs.stream != nullptr);
  }

  const Traits& traits = run.program_.traits;
  // Calls that make calls could each spend an inline budget, and a commit may have layers to merge.
  const bool needs_pool = traits.blocks || traits.state_writes != 0 || (traits.calls && run.call_.lineage != nullptr) ||
                          (traits.uses_state && (traits.uses_shared || run.host().store->blocks()));
  if (place == Place::kInline && needs_pool) {
    run.Post(run.first_);
  } else {
    if (place == Place::kCaller && run.call_.deadline != kNoDeadline) run.Escape();
    if (inputs.stream != nullptr) {
      run.Escape();
      inputs.stream->started(std::exchange(cancel, nullptr));
    }
    run.Drive(&run.first_, place);
  }
  return cancel;
}

const Host& Run::host() const { return pool_.host(); }

Dispatcher& Run::dispatcher() const {
  return call_.dispatcher != nullptr ? *call_.dispatcher : pool_.host().dispatcher;
}

const Table* Run::input(const std::string& name) const {
  if (inputs_ == nullptr) return nullptr;
  const auto found = inputs_->find(name);
  return found == inputs_->end() ? nullptr : &found->second;
}

std::shared_ptr<const Lineage> Run::LineageOfCalls() {
  auto lineage = std::make_shared<Lineage>(call_.lineage != nullptr ? *call_.lineage : Lineage());
  ++lineage->depth;
  if (transaction_.writing()) lineage->writing.push_back(host().store.get());
  if (lineage->tree == nullptr) {
    const std::lock_guard lock(mutex_);
    if (tree_ == nullptr) tree_ = std::make_shared<CallTree>(options().max_memory_bytes);
    lineage->tree = tree_;
  }
  return lineage;
}

void Run::SetReply(std::string text, bool bytes) {
  reply_.text = std::move(text);
  reply_.bytes = bytes;
}

void Run::SetTable(std::string name, Schema schema, const Chunk& rows) {
  tables_[std::move(name)] = Table(std::move(schema), {rows.columns.begin(), rows.columns.end()}, rows.rows, nullptr);
}

void Run::AddListener(StopListener& listener) {
  const std::lock_guard lock(mutex_);
  listeners_.push_back(&listener);
  if (stopped()) listener.OnStop();
}

void Run::RemoveListener(StopListener& listener) {
  const std::lock_guard lock(mutex_);
  std::erase(listeners_, &listener);
}

Waker Run::WakerOf(Lane& lane) {
  return [weak = weak_from_this(), &lane] {
    if (const std::shared_ptr<Run> run = weak.lock(); run != nullptr && lane.Wake()) run->Post(lane);
  };
}

void Run::Drive(Lane* lane, Place place) {
  lane->Enter(place);
  if (place != Place::kInline && call_.deadline != kNoDeadline && Clock::now() >= call_.deadline) {
    Stop(generation_, Expired());
  }
  while (true) {
    Halt halt = Halt::kEnded;
    try {
      const TraceScope scope(call_.trace);
      halt = lane == &first_ ? Advance() : Help(*lane);
    } catch (...) {
      Stop(generation_, CurrentFailure(program_.steps[lane->at_].node.where));
    }
    lane->Leave(halt);
    if (halt == Halt::kYield) {
      Post(*lane);
      return;
    }
    if (halt == Halt::kWaiting) {
      Escape();
      if (lane->Park()) return;
    } else if (halt == Halt::kFork) {
      for (size_t other = phase_.lanes - 1; other > 0; --other) Post(*lanes_[other]);
      lane = lanes_[0].get();
      if (place == Place::kInline) {
        Post(*lane);
        return;
      }
      lane->Enter(place);
    } else if (lane == &first_) {
      Complete();
      return;
    } else {
      // The last lane to leave a phase goes on with the schedule.
      if (--phase_.lanes != 0) return;
      lane = &first_;
      lane->Enter(place);
    }
  }
}

void Run::Post(Lane& lane) {
  Escape();
  Engine::Task task = [this, &lane] { Drive(&lane, Place::kPool); };
  const std::optional<size_t> state = program_.traits.uses_shared;
  if (const SharedStore* const shared = state ? host().states.specs()[*state].shared.get() : nullptr) {
    engine_.Offload(shared->url, std::move(task));
  } else if (program_.traits.blocks || (program_.traits.uses_state && host().store->blocks())) {
    engine_.Offload(std::move(task));
  } else {
    engine_.Compute(std::move(task));
  }
}

void Run::Escape() {
  if (cancel_ == nullptr) return;
  topology_ = pool_.host().topology.lock();
  const auto stop = [weak = weak_from_this(), generation = generation_](absl::Status why) {
    if (const std::shared_ptr<Run> run = weak.lock()) run->Stop(generation, std::move(why));
  };
  *std::exchange(cancel_, nullptr) = stop;
  if (call_.deadline != kNoDeadline) timer_ = engine_.At(call_.deadline, [stop] { stop(Expired()); });
}

void Run::Stop(uint64_t generation, absl::Status why) {
  const std::lock_guard lock(mutex_);
  if (generation != generation_ || stopped()) return;
  error_ = why.ok() ? absl::CancelledError("the call was cancelled") : std::move(why);
  stopped_ = true;
  for (StopListener* listener : listeners_) listener->OnStop();
  if (first_.Wake()) Post(first_);
  for (const auto& lane : lanes_) {
    if (lane->Wake()) Post(*lane);
  }
}

void Run::Complete() {
  if (cancel_ == nullptr) {
    if (timer_) engine_.Forget(*std::exchange(timer_, std::nullopt));
    // From here on no cancellation counts, so a call that commits is never reported as stopped.
    const std::lock_guard lock(mutex_);
    ++generation_;
  }
  if (call_.profile != nullptr) [[unlikely]] {
    std::vector<const Tally*> tallies = {&first_.tally_};
    for (const auto& lane : lanes_) tallies.push_back(&lane->tally_);
    *std::exchange(call_.profile, nullptr) = program_.meter->Read(tallies);
  }
  Done done = std::move(done_);
  const Store::Ticket ticket = program_.traits.uses_state ? CommitState() : 0;
  if (ticket == 0) return done(Conclude());
  // The keys are free for the next writer, but the answer waits for the disk.
  const std::shared_ptr<Store> store = host().store;
  store->Await(ticket, [done = std::move(done), reply = Conclude()](absl::Status written) mutable {
    done(written.ok() ? std::move(reply) : std::move(written));
  });
}

Store::Ticket Run::CommitState() {
  Store::Ticket ticket = 0;
  try {
    if (!stopped() && stream_ != nullptr) stream_->commit(transaction_);
    if (!stopped() && stream_ == nullptr) ticket = transaction_.Commit();
  } catch (...) {
    error_ = CurrentFailure("committing");
  }
  transaction_.Unlock();
  return ticket;
}

// May destroy the run, and with it the topology.
absl::StatusOr<Reply> Run::Conclude() {
  if (!error_.ok()) {
    absl::Status error = error_;
    Retire(std::move(self_), false);
    return error;
  }
  Reply reply = std::exchange(reply_, {});
  if (tables_.empty()) {
    Retire(std::move(self_), true);
    return reply;
  }
  topology_ = pool_.host().topology.lock();
  // Strings of the outputs may point into the inputs.
  const std::shared_ptr<const void> owner(
      this, [self = std::move(self_), inputs = inputs_ != nullptr ? *inputs_ : Tables()](const void*) mutable {
        Retire(std::move(self), true);
      });
  for (const auto& [name, table] : std::exchange(tables_, {})) {
    const std::span<const Column> columns = table.chunk().columns;
    Table owned(table.schema(), {columns.begin(), columns.end()}, table.size(), owner);
    if (outputs_ != nullptr) {
      (*outputs_)[name] = std::move(owned);
    } else {
      reply.rows = std::move(owned);
    }
  }
  return reply;
}

void Run::Retire(std::shared_ptr<Run> self, bool reuse) {
  Run& run = *self;
  const std::shared_ptr<const void> topology = std::move(run.topology_);
  reuse = reuse && run.lanes_.empty() && run.budget_.used() <= kMostReusedBytes;
  if (reuse) {
    for (const auto& step : run.operators_) step->Reset();
  } else {
    // A late waker or cancellation may hold this object after the topology has gone, so all that uses that goes now.
    run.first_.Dismantle();
    for (const auto& lane : run.lanes_) lane->Dismantle();
    run.operators_.clear();
    run.work_ = {};
  }
  if (run.program_.traits.uses_state) run.transaction_.Reset();
  run.budget_.Detach();
  run.call_.lineage = nullptr;
  run.tree_ = nullptr;
  std::string().swap(run.call_.args);
  run.entry_ = 0;
  run.morsels_ = 0;
  if (reuse) run.pool_.Give(std::move(self));
}

}  // namespace trident
