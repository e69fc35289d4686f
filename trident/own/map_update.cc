#include "trident/own/map_update.h"

#include "trident/text/message.h"

namespace trident {

MapUpdate::MapUpdate(const MapState& state, const Attempt& attempt, bool rereads)
    : state_(state),
      stamp_(Stamp::Of(attempt)),
      transactional_(attempt.exactly_once && state.delivery == Delivery::kTransactional),
      opaque_(attempt.exactly_once && state.delivery == Delivery::kOpaque),
      maybe_repeated_(attempt.maybe_repeated),
      forgets_position_(rereads && !attempt.durable) {}

void MapUpdate::Open(std::span<const Value> keys) {
  keys_.insert(keys_.end(), keys.begin(), keys.end());
  for (MapEntry& entry : GetEntries(*state_.map, keys)) Check(stored_.emplace_back(std::move(entry)));
}

void MapUpdate::Check(const MapEntry& entry) const {
  if (!entry.stamp || !(transactional_ || opaque_)) return;
  const auto refuse = [&](const std::string& why) {
    throw Error(absl::StatusCode::kFailedPrecondition, Cat("the map ", Quote(state_.name), why));
  };
  if (entry.stamp->writer == stamp_.writer && entry.stamp->batch > stamp_.batch) {
    refuse(Cat(" has had batch ", entry.stamp->batch, ", but the stream is back at ", stamp_.batch,
               "; restore the map and the stream's store to the same moment"));
  }
  if (entry.stamp->writer != stamp_.writer && forgets_position_) {
    refuse(
        " holds an earlier run's rows, which this run would add again; empty the map, and open the topology with a "
        "durable store, which keeps the stream's position");
  }
}

const std::optional<Total>& MapUpdate::before(size_t key) const {
  const MapEntry& entry = stored_[key];
  // A transactional key that has this batch is not written, so its fold is dropped and need not start from anything.
  return (opaque_ || transactional_) && entry.stamp == stamp_ ? entry.previous : entry.current;
}

Value MapUpdate::Set(size_t key, Total total) {
  if (const MapEntry& entry = stored_[key]; transactional_ && entry.stamp == stamp_ && entry.current) {
    return entry.current->value;
  }
  const MapEntry entry{std::move(total), transactional_ || opaque_ ? std::optional(stamp_) : std::nullopt,
                       opaque_ ? before(key) : std::nullopt};
  changed_keys_.push_back(keys_[key]);
  changed_entries_.push_back(entry.ToValue());
  return entry.current->value;
}

// An opaque batch may come again without some of its keys, whose rows then count once more in a later batch. So it
// notes its keys before it writes any, and the next attempt takes back those that the note names.
void MapUpdate::Commit() {
  const Value note = "latest batch";
  if (opaque_ && maybe_repeated_) UndoEarlierAttempt(note);
  if (opaque_ && !keys_.empty()) {
    const Value noted = MapEntry{Total{Value::List(keys_)}, stamp_}.ToValue();
    PutEntries(*state_.map, {&note, 1}, {&noted, 1});
  }
  PutEntries(*state_.map, changed_keys_, changed_entries_);
}

void MapUpdate::UndoEarlierAttempt(const Value& note) {
  const MapEntry noted = GetEntries(*state_.map, {&note, 1})[0];
  if (noted.stamp != stamp_ || !noted.current) return;
  const std::span<const ValueView> items = noted.current->value.items();
  const std::vector<Value> keys(items.begin(), items.end());
  const std::vector<MapEntry> entries = GetEntries(*state_.map, keys);
  std::vector<Value> written;
  std::vector<Value> undone;
  for (size_t i = 0; i < keys.size(); ++i) {
    if (entries[i].stamp != stamp_) continue;
    written.push_back(keys[i]);
    undone.push_back(MapEntry{entries[i].previous, stamp_, entries[i].previous}.ToValue());
  }
  PutEntries(*state_.map, written, undone);
}

}  // namespace trident
