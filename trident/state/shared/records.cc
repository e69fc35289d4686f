#include "trident/state/shared/records.h"

#include <optional>

#include "trident/data/stable_hash.h"
#include "trident/state/trouble.h"
#include "trident/state/turn.h"
#include "trident/text/message.h"

namespace trident {
namespace {

bool TrySetting(Store& store, Slot records, const std::pair<std::string, Value>& record, const Value& expected) {
  std::optional<Turn> turn(std::in_place, store,
                           KeyLocks::Request{.keys = {StableHash(record.first)}, .slot = records});
  const std::shared_ptr<const Snapshot> now = store.newest();
  if (ReadRecord(*(*now)[records], record.first, 0, store.collide_hashes()) != expected) return false;
  const Store::Ticket ticket = store.Apply({.changes = {WriteRecords(records, {&record, 1}, store.collide_hashes())}});
  turn.reset();
  if (const absl::Status written = AwaitCommit(store, ticket); !written.ok()) throw Error(written);
  return true;
}

}  // namespace

std::vector<Value> ReadRecords(const StateView& records, std::span<const std::string> names, int64_t now,
                               bool collide) {
  Budget budget;
  Arena arena(budget);
  std::vector<ValueView> keys;
  keys.reserve(names.size());
  for (const std::string& name : names) keys.emplace_back(arena.CopyText(name));
  const Column column{Type::kAny, keys.data()};
  StateReader reader(budget, collide);
  std::vector<Value> values;
  values.reserve(names.size());
  for (const Entry entry : reader.Find(records, {{&column, 1}, keys.size()}, now, arena))
    values.emplace_back(entry.value(0));
  return values;
}

bool CompareAndSet(Store& store, Slot records, const std::string& name, const Value& expected, const Value& value) {
  while (true) {
    try {
      return TrySetting(store, records, {name, value}, expected);
    } catch (const Error&) {
      if (!IsConflict(CurrentFailure(""))) throw;
    }
  }
}

SharedRecords::SharedRecords(std::shared_ptr<Store> store, std::shared_ptr<const SharedStore> shared)
    : store_(std::move(store)) {
  StateSpec spec = RecordsSpec(Keeping::kDurable, std::move(shared));
  slot_ = store_->Open({&spec, 1})[0];
}

std::vector<Value> SharedRecords::Read(std::span<const std::string> names) const {
  return ReadRecords(*(*store_->committed())[slot_], names, 0, store_->collide_hashes());
}

}  // namespace trident
