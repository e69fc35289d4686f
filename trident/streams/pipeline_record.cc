// How a pipeline reads and writes its record, and keeps it from being written over in a shared store.
#include <algorithm>

#include "trident/state/shared/records.h"
#include "trident/state/trouble.h"
#include "trident/streams/pipeline.h"
#include "trident/text/message.h"
#include "trident/text/random_name.h"

namespace trident {

std::optional<StreamRecord> StoredRecord(const StreamPlan& plan, const Host& host, const RunnerOptions& options,
                                         const std::shared_ptr<const Snapshot>& snapshot) {
  const Value value =
      ReadRecord(*(*(snapshot != nullptr ? snapshot : host.store->newest()))[host.slots[plan.records]],
                 Cat(StreamRecord::kPrefix, RecordName(plan, options)), 0, host.store->collide_hashes());
  return value.is_null() ? std::nullopt : std::optional(StreamRecord::FromValue(value));
}

std::string Pipeline::ServerTag() const {
  if (sharing_ == Sharing::kNone || !plan_.own_records) return "";
  const std::string name = "server";
  const Slot records = host_.slots[*plan_.own_records];
  CompareAndSet(store_, records, name, nullptr, RandomName());
  return Cat("(on server ", ReadRecord(*(*store_.newest())[records], name, 0, store_.collide_hashes()).text(), ") ");
}

std::vector<Value> Pipeline::Read(size_t state, std::span<const std::string> names) const {
  const std::shared_ptr<const Snapshot> now = store_.ForRun(true, around_.halting);
  return ReadRecords(*(*now)[host_.slots[state]], names, host_.now(), store_.collide_hashes());
}

void Pipeline::Adopt(Value stored) {
  stored_ = std::move(stored);
  if (!stored_.is_null()) record_ = StreamRecord::FromValue(stored_);
  if (record_.writer.empty()) record_.writer = RandomName();
  if (!stored_.is_null() && record_.source_type != plan_.source.type) {
    if (record_.intent && record_.intent->range) {
      throw Error(absl::StatusCode::kFailedPrecondition,
                  Cat("a batch of ", record_.source,
                      " was cut off, and a sink may have rows of it that the states lack; "
                      "go back to that source until the batch is done, or give the stream another name to leave it"));
    }
    record_.position.clear();
    // The next batch is not the one that a sink may have had, so it must not have that one's id.
    if (std::exchange(record_.intent, std::nullopt)) ++record_.counts.batches;
  }
  record_.source_type = plan_.source.type;
  record_.source = plan_.source.description;
  record_.job = context_.job;
  for (const size_t state : Concat(std::vector(plan_.targets.begin(), plan_.targets.end()), plan_.hidden)) {
    const std::string& name = host_.states.specs()[state].name;
    if (std::ranges::count(record_.targets, name) == 0) record_.targets.push_back(name);
  }
}

void Pipeline::Secure(std::optional<Turn>& turn) {
  if (sharing_ == Sharing::kNone) return;
  if (!in_turn_ && !turn) turn.emplace(store_, KeyLocks::Request{.slot = host_.slots[plan_.records]}, around_.halting);
  CheckRecord();
}

void Pipeline::CheckRecord() {
  if (sharing_ == Sharing::kNone) return;
  // What follows a commit that was lost must not commit, though the turn may be a new one.
  AwaitInFlight(SIZE_MAX);
  Value stored = Read(plan_.records, {&key_, 1})[0];
  if (stored == stored_) return;
  if (sharing_ != Sharing::kPushes) throw Conflict(Cat("another server has gone on with ", Quote(name())));
  Adopt(std::move(stored));
}

void Pipeline::CheckUnseen(std::span<const std::string> ids) const {
  if (sharing_ == Sharing::kNone || ids.empty()) return;
  if (!std::ranges::all_of(Read(*plan_.push_ids, ids), &Value::is_null)) {
    throw Conflict("another server has had a push with the same id");
  }
}

Changes Pipeline::IdChanges(std::span<const std::string> ids, const Value& seen, int64_t now) const {
  std::vector<std::pair<std::string, Value>> records;
  records.reserve(ids.size());
  for (const std::string& id : ids) records.emplace_back(id, seen);
  Changes changes = WriteRecords(host_.slots[*plan_.push_ids], records, store_.collide_hashes());
  changes.layer->ExpireAllAt(now + host_.states.ttl(*plan_.push_ids)->count());
  return changes;
}

Commit Pipeline::CommitOf(const Value& record) const {
  const std::pair entry(key_, record);
  return {.changes = {WriteRecords(host_.slots[plan_.records], {&entry, 1}, store_.collide_hashes())}};
}

void Pipeline::Save(const std::function<void(StreamRecord&)>& change, std::vector<Changes> with) {
  CommitHeld();
  std::optional<Turn> turn;
  Secure(turn);
  StreamRecord record = record_;
  change(record);
  Value value = record.ToValue();
  trident::Commit commit = CommitOf(value);
  commit.changes = Concat(std::move(with), commit.changes);
  Track(store_.Apply(std::move(commit)), 0, [](const absl::Status& /*outcome*/) {});
  turn.reset();
  // Nothing may go on from a record that is not on disk.
  Drain();
  record_ = std::move(record);
  stored_ = std::move(value);
}

}  // namespace trident
