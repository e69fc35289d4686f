// Running a pipeline's batches, and committing them.
#include "absl/cleanup/cleanup.h"
#include "trident/api/compiled.h"
#include "trident/state/transaction.h"
#include "trident/streams/pipeline.h"
#include "trident/text/message.h"

namespace trident {
namespace {

// The source waits while this much has been applied and is not yet on disk.
constexpr size_t kMostBytesInFlight = size_t{128} << 20;
constexpr size_t kCommitBytes = 4096;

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
  StreamRecord record = record_;
  const auto sinks = outputs_->Commit(batch.bad, work.now, record.sinks);
  StreamCounts& counts = record.counts;
  counts = {counts.batches + 1,
            counts.read + batch.read,
            counts.written + batch.written,
            counts.filtered + batch.filtered,
            counts.skipped + skipped,
            counts.late + batch.late};
  if (work.rows != nullptr) record.position = work.rows->position();
  record.time = work.now;
  record.ended = work.last;
  record.intent.reset();

  trident::Commit commit = CommitOf(record);
  commit.sinks = sinks;
  commit.urgent = !work.backlog;
  std::vector<std::pair<std::string, Value>> ids;
  for (std::string& id : PushQueue::IdsOf(work.rows.get())) ids.emplace_back(std::move(id), true);
  if (!ids.empty()) {
    commit.changes.push_back(WriteRecords(host_.slots[*plan_.push_ids], ids, store_.collide_hashes()));
    commit.changes.back().layer->ExpireAllAt(work.now + host_.states.ttl(*plan_.push_ids)->count());
  }
  const size_t bytes = transaction.written_bytes();
  const Store::Ticket ticket = transaction.Commit(std::move(commit));
  transaction.Unlock();
  std::move(give_back).Cancel();
  record_ = std::move(record);
  ended_ = work.last;
  wake_at_ = batch.wake_at;
  Track(ticket, bytes,
        [this, counts = record_.counts, time = work.now, watermark = batch.watermark,
         end = work.rows != nullptr ? std::move(work.rows->end) : nullptr](const absl::Status& outcome) {
          if (outcome.ok()) around_.committed(counts, time, watermark);
          if (end) end(outcome);
        });
}

void Pipeline::Intend(Work& work) {
  if (work.rows != nullptr && plan_.source.replays == Replays::kIdentical && !work.range)
    work.range = work.rows->range();
  StreamRecord record = record_;
  record.intent = static_cast<const StreamRecord::Intent&>(work);
  Save(std::move(record));
  work.intended = true;
}

void Pipeline::GiveUp(Work& work, const absl::Status& why) {
  // A batch that reached no sink need not come again as it was, and a push that is refused must not.
  const auto withdraw = [&] {
    if (!record_.intent || work.exposed) return absl::OkStatus();
    StreamRecord record = record_;
    record.intent.reset();
    Save(std::move(record));
    return absl::OkStatus();
  };
  Caught(withdraw).IgnoreError();
  Caught([this] { return Drain(), absl::OkStatus(); }).IgnoreError();
  if (work.rows != nullptr && work.rows->end) std::exchange(work.rows->end, nullptr)(why);
}

void Pipeline::Finish() {
  StreamRecord record = record_;
  record.ended = true;
  Save(std::move(record));
  if (!outputs_) OpenOutputs();
  outputs_->Finish();
}

Commit Pipeline::CommitOf(const StreamRecord& record) const {
  const std::pair entry(Cat(StreamRecord::kPrefix, name()), record.ToValue());
  return {.changes = {WriteRecords(host_.slots[plan_.records], {&entry, 1}, store_.collide_hashes())}};
}

void Pipeline::Save(StreamRecord record) {
  Track(store_.Apply(CommitOf(record)), 0, [](const absl::Status& /*outcome*/) {});
  record_ = std::move(record);
  Drain();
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
void Pipeline::Drain() { AwaitInFlight(0); }

}  // namespace trident
