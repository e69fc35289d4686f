#include "trident/state/shared/undo.h"

#include "trident/data/codec.h"
#include "trident/state/items.h"
#include "trident/state/trouble.h"

namespace trident {
namespace {

[[noreturn]] void Forgotten() { throw Conflict("it no longer has the moment that was being read"); }

}  // namespace

std::string BeginUndo(int64_t stamp_before, int64_t stamp) {
  std::string undo;
  WriteVarint(stamp_before, undo);
  WriteVarint(stamp, undo);
  return undo;
}

void AddToUndo(std::string_view table, Undone undone, std::string_view items, std::string& undo) {
  AddItem(table, undo);
  WriteVarint(static_cast<uint64_t>(undone), undo);
  AddItem(items, undo);
}

const std::string* Past::Table::Find(std::string_view key) const {
  static const auto* const absent = new std::string;
  const auto found = values.find(AsKey(key));
  if (found != values.end()) return &found->second;
  return undone == Undone::kWhole ? absent : nullptr;
}

void Past::Learn(std::span<const std::string> undos, SharedDatabase::Head head) {
  for (std::string_view undo : undos) {
    if (static_cast<int64_t>(ReadVarint(undo)) != known_.stamp) Forgotten();
    known_ = {known_.version + 1, static_cast<int64_t>(ReadVarint(undo))};
    while (!undo.empty()) {
      Table& table = tables_[std::string(TakeItem(undo))];
      const auto undone = static_cast<Undone>(ReadVarint(undo));
      std::string_view items = TakeItem(undo);
      if (table.undone != Undone::kKeys) continue;
      table.undone = undone;
      while (!items.empty()) {
        const std::string_view key = TakeItem(items);
        const std::string_view value = TakeItem(items);
        if (table.values.try_emplace(AsKey(key), value).second) table.bytes += key.size() + value.size();
      }
      if (table.bytes > kMostUndoBytes) table = {Undone::kLost};
    }
  }
  if (known_ != head) Forgotten();
}

const Past::Table& Past::Of(std::string_view table) const {
  static const auto* const unchanged = new Table;
  const auto found = tables_.find(table);
  if (found == tables_.end()) return *unchanged;
  if (found->second.undone == Undone::kLost) Forgotten();
  return found->second;
}

}  // namespace trident
