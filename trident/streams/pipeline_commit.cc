// Running a pipeline's batches, and committing them.
#include "absl/cleanup/cleanup.h"
#include "trident/api/compiled.h"
#include "trident/state/transaction.h"
#include "trident/state/trouble.h"
#include "trident/streams/counts.h"
#include "trident/streams/pipeline.h"
#include "trident/text/message.h"

namespace trident {
namespace {

// The source waits while this much has been applied and is not yet on disk.
constexpr size_t kMostBytesInFlight = size_t{128} << 20;
constexpr size_t kCommitBytes = 4096;
// Windows that servers share are looked at this often, in milliseconds: a partition must say that it is not behind, and
// the server that knew when a window is due may have died.
constexpr int64_t kHeartbeat = 500;
// Batches are held for this many times as long as their sinks' last sync took, but never for long.
constexpr int kHoldPerSync = 20;
constexpr std::chrono::steady_clock::duration kLongestHold = std::chrono::milliseconds(100);

template <typename Act>
absl::Status Caught(Act act) try {
  return act();
} catch (...) {
  return CurrentFailure("");
}

}  // namespace

uint64_t Pipeline::SkipsLeft() const {
  const OnError& on_error = plan_.options.on_error;
  if (on_error.then != OnError::Then::kSkip) return 0;
  const uint64_t limit = on_error.skip_limit.value_or(UINT64_MAX);
  return limit -
         std::min(limit, around_.options.skipped != nullptr ? around_.options.skipped->load() : record_.counts.skipped);
}

absl::Status Pipeline::Try(Work& work) {
  return Caught([&] {
    if (work.skips.empty()) return Run(work, work.rows.get(), {}, false);
    HeldBatch held(*work.rows, plan_.schema, host_.engine.options().max_memory_bytes);
    return RunWithout(work, held, work.skips);
  });
}

absl::Status Pipeline::TrySkipping(Work& work) {
  return Caught([&] {
    HeldBatch held(*work.rows, plan_.schema, host_.engine.options().max_memory_bytes);
    const auto trial = [&](SourceBatch& rows) { return Run(work, &rows, {}, true); };
    absl::Status outcome;
    for (const bool together : {false, true}) {
      absl::StatusOr<Skips> skips = held.Search(trial, together, SkipsLeft());
      if (!skips.ok()) return skips.status();
      outcome = RunWithout(work, held, *std::move(skips));
      if (!MayBeBadRow(outcome)) break;
    }
    return outcome;
  });
}

absl::Status Pipeline::RunWithout(Work& work, HeldBatch& held, Skips skips) {
  std::vector<BadRow> bad = held.BadRows(skips);
  if (const uint64_t left = SkipsLeft(); bad.size() > left)
    return FailureOf(bad[left], plan_.options.on_error.skip_limit);
  const std::unique_ptr<SourceBatch> good = held.Without(skips);
  if (std::exchange(work.skips, skips) != skips) work.intended = false;
  return Run(work, good.get(), std::move(bad), false);
}

absl::Status Pipeline::Run(Work& work, SourceBatch* rows, std::vector<BadRow> bad, bool trial) {
  if (spoiled()) return spoiled_;
  if (plan_.commits_outside && !work.intended) Intend(work);
  if (!outputs_) OpenOutputs();
  StreamBatch batch{.rows = rows,
                    .id = record_.counts.batches + 1,
                    .now = work.now,
                    .idle_since = work.idle_since,
                    .tick = work.tick,
                    .last = work.last && !trial,
                    .may_skip = SkipsLeft(),
                    .skip_limit = plan_.options.on_error.skip_limit,
                    .partition = context_.member ? context_.partition : 0,
                    .partitions = context_.member ? context_.partitions : 1,
                    .caught_up = caught_up_,
                    .started = around_.started};
  batch.read = bad.size();
  batch.bad = std::move(bad);
  batch.commit = [&](Transaction& transaction) {
    if (!trial) Commit(work, batch, transaction);
  };
  const absl::Status outcome = Caught([&] {
    if (rows != nullptr) rows->Rewind();
    batch.sinks = outputs_->Begin(
        {batch.id, record_.writer, plan_.options.guarantee == Guarantee::kExactlyOnce, trial, work.now});
    return plan_.plan->RunStream(batch, around_.options.dispatcher);
  });
  if (outcome.ok() && !trial) return outcome;
  work.exposed = work.exposed || outputs_->committing();
  const auto abort = [&] {
    outputs_->Abort();
    return absl::OkStatus();
  };
  if (outputs_->advanced() || !Caught(abort).ok()) {
    const absl::Cleanup close = [this] { outputs_.reset(); };
    Drain();
  }
  // A sink refuses a server that another has overtaken, which is no fault of the stream's.
  if (plan_.commits_outside && !trial && !IsStoreTrouble(outcome) && !around_.halting()) CheckRecord();
  return outcome;
}

void Pipeline::Commit(Work& work, StreamBatch& batch, Transaction& transaction) {
  // Partitions share one limit, so a skip counts only once it has been taken from that.
  std::atomic<uint64_t>* const shared = around_.options.skipped.get();
  const uint64_t skipped = batch.bad.size();
  absl::Cleanup give_back = [&] {
    if (shared != nullptr) *shared -= skipped;
  };
  const uint64_t in_all = shared != nullptr ? shared->fetch_add(skipped) + skipped : 0;
  if (skipped != 0 && in_all > plan_.options.on_error.skip_limit.value_or(UINT64_MAX)) {
    throw Error(FailureOf(batch.bad.back(), plan_.options.on_error.skip_limit));
  }
  std::optional<Turn> turn;
  in_turn_ = transaction.writing();
  const absl::Cleanup leave = [this] { in_turn_ = false; };
  // Otherwise other servers need not wait for its sinks.
  if (in_turn_ || plan_.pushed()) Secure(turn);
  in_turn_ = in_turn_ || turn;
  const std::vector<std::string> push_ids = PushQueue::IdsOf(work.rows.get());
  // A batch that has been intended must commit as it is.
  if (!work.intended) CheckUnseen(push_ids);
  StreamRecord record = record_;
  outputs_->Commit(batch.bad, work.now, record.sinks);
  // Others go on from a commit as soon as it is applied, so whatever can fail in a sink comes before that.
  const bool hold = MayHold(work, batch, transaction);
  if (!hold) SyncOutputs();
  if (!in_turn_) Secure(turn);
  AddCounts(record.counts, {1, batch.read, batch.written, batch.filtered, skipped, batch.late});
  if (work.rows != nullptr) record.position = work.rows->position();
  record.time = work.now;
  record.ended = work.last;
  record.intent.reset();

  if (hold) {
    held_ = true;
    record_ = std::move(record);
    return;
  }

  Value value = record.ToValue();
  trident::Commit commit = CommitOf(value);
  commit.urgent = !work.backlog;
  if (!push_ids.empty()) commit.changes.push_back(IdChanges(push_ids, true, work.now));
  const size_t bytes = transaction.written_bytes();
  const Store::Ticket ticket = transaction.Commit(std::move(commit));
  // In a shared store it keeps the turn until it is tracked, so that it hears of a loss before any later turn.
  if (sharing_ == Sharing::kNone) transaction.Unlock();
  std::move(give_back).Cancel();
  record_ = std::move(record);
  stored_ = std::move(value);
  held_ = false;
  ended_ = work.last;
  wake_at_ = batch.wake_at;
  if (!plan_.windows.empty() && (context_.member || (plan_.pushed() && sharing_ != Sharing::kNone))) {
    wake_at_ = std::min(wake_at_, work.now + kHeartbeat);
  }
  Track(ticket, bytes,
        [this, counts = record_.counts, time = work.now, watermark = batch.watermark,
         end = EndOf(work)](const absl::Status& outcome) {
          if (outcome.ok()) around_.committed(counts, time, watermark);
          if (end) end(outcome);
        });
}

// A batch that only moves the record on concerns nobody else, so it can leave its sync and its commit to a later one.
bool Pipeline::MayHold(const Work& work, const StreamBatch& batch, const Transaction& transaction) const {
  return outputs_->unsynced() && work.backlog && !work.last && work.rows != nullptr && !work.rows->end &&
         batch.bad.empty() && !transaction.writing() && sharing_ == Sharing::kNone && !plan_.commits_outside &&
         std::chrono::steady_clock::now() < hold_until_;
}

void Pipeline::SyncOutputs() try {
  if (!outputs_->unsynced()) return;
  const auto start = std::chrono::steady_clock::now();
  outputs_->Sync();
  const auto end = std::chrono::steady_clock::now();
  hold_until_ = end + std::min(kHoldPerSync * (end - start), kLongestHold);
} catch (...) {
  hold_until_ = {};
  if (std::exchange(held_, false)) spoiled_ = CurrentFailure("");
  throw;
}

void Pipeline::CommitHeld() {
  if (!held_) return;
  SyncOutputs();
  held_ = false;
  Track(store_.Apply(CommitOf(record_.ToValue())), 0,
        [this, counts = record_.counts, time = record_.time](const absl::Status& outcome) {
          if (outcome.ok()) around_.committed(counts, time, std::nullopt);
        });
}

std::function<void(const absl::Status&)> Pipeline::EndOf(Work& work) const {
  auto end = work.rows != nullptr ? std::exchange(work.rows->end, nullptr) : nullptr;
  if (!end || !plan_.pushed() || !(work.intended || record_.intent)) return end;
  // The record may have the rows, as its intent, so they must not be queued again.
  return [end = std::move(end)](const absl::Status& outcome) {
    const Error doubt = InDoubt("the stream was interrupted");
    end(IsUnwritten(outcome) ? absl::Status(doubt.code(), doubt.what()) : outcome);
  };
}

void Pipeline::Intend(Work& work) {
  if (work.rows != nullptr && plan_.source.replays == Replays::kIdentical && !work.range)
    work.range = work.rows->range();
  const std::vector<std::string> ids = record_.intent ? std::vector<std::string>() : PushQueue::IdsOf(work.rows.get());
  // From here on a sink may have the rows, so their ids are taken now, before another server can.
  std::vector<Changes> taken;
  if (sharing_ != Sharing::kNone && !ids.empty()) taken.push_back(IdChanges(ids, false, work.now));
  Save(
      [&](StreamRecord& record) {
        CheckUnseen(ids);
        record.intent = static_cast<const StreamRecord::Intent&>(work);
      },
      std::move(taken));
  work.intended = true;
}

void Pipeline::GiveUp(Work& work, const absl::Status& why) {
  // A batch that reached no sink need not come again as it was, and a push that is refused must not.
  const auto withdraw = [&] {
    if (!record_.intent || work.exposed || IsStoreTrouble(why)) return absl::OkStatus();
    std::vector<Changes> freed;
    const std::vector<std::string> ids = PushQueue::IdsOf(work.rows.get());
    if (sharing_ != Sharing::kNone && !ids.empty()) freed.push_back(IdChanges(ids, nullptr, work.now));
    Save([](StreamRecord& record) { record.intent.reset(); }, std::move(freed));
    return absl::OkStatus();
  };
  Caught(withdraw).IgnoreError();
  Caught([this] { return Drain(), absl::OkStatus(); }).IgnoreError();
  if (const auto end = EndOf(work)) end(why);
}

void Pipeline::Finish() {
  Save([](StreamRecord& record) { record.ended = true; });
  if (!outputs_) OpenOutputs();
  outputs_->Finish();
}

void Pipeline::Track(Store::Ticket ticket, size_t bytes, std::function<void(const absl::Status&)> done) {
  last_ticket_ = ticket;
  bytes += kCommitBytes;
  {
    const std::lock_guard lock(mutex_);
    bytes_in_flight_ += bytes;
  }
  store_.Await(ticket, [this, bytes, done = std::move(done)](const absl::Status& outcome) {
    done(outcome);
    const std::lock_guard lock(mutex_);
    lost_.Update(outcome);
    if (!outcome.ok()) around_.wake();
    bytes_in_flight_ -= bytes;
    landed_.notify_all();
  });
}

void Pipeline::AwaitInFlight(size_t most_bytes) {
  std::unique_lock lock(mutex_);
  if (bytes_in_flight_ > most_bytes) {
    lock.unlock();
    store_.Await(last_ticket_, [](const absl::Status& /*outcome*/) {}, true);
    lock.lock();
    landed_.wait(lock, [&] { return bytes_in_flight_ <= most_bytes; });
  }
  if (!lost_.ok()) throw CommitLost(lost_);
}

void Pipeline::AwaitRoom() { AwaitInFlight(kMostBytesInFlight); }
void Pipeline::Drain() {
  // Its commits refer to it, so they are waited for whatever happens.
  const absl::Status held = Caught([this] { return CommitHeld(), absl::OkStatus(); });
  AwaitInFlight(0);
  if (!held.ok()) throw Error(held);
}

}  // namespace trident
