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
    : store_(std::move(store)), open_(*store_, {RecordsSpec(Keeping::kDurable, std::move(shared))}) {}

std::vector<Value> SharedRecords::Read(std::span<const std::string> names) const {
  return ReadRecords(*(*store_->committed())[slot()], names, 0, store_->collide_hashes());
}

}  // namespace trident
