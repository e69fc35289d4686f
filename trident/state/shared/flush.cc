#include "trident/state/shared/flush.h"

#include <algorithm>
#include <unordered_set>

#include "trident/state/disk_format.h"
#include "trident/state/items.h"

namespace trident {
namespace {

constexpr std::chrono::seconds kSweepEvery(1);

void AddEntry(std::string_view key, std::string_view value, std::string& items) {
  AddItem(key, items);
  AddItem(value, items);
}

void AddUndo(std::string_view table, Undone undone, std::string_view items, std::string& undo) {
  const bool fits = items.size() <= kMostUndoBytes;
  AddToUndo(table, fits ? undone : Undone::kLost, fits ? items : "", undo);
}

}  // namespace

void WriteMaker::Make(const ChangesByTable& changes, int64_t now, SharedMoment& before, SharedDatabase::Write& write) {
  std::vector<SharedDatabase::Wanted> replaced;
  write.tables.reserve(changes.size());
  for (const auto& [table, change] : changes) {
    SharedDatabase::Entries& entries = write.tables.emplace_back(table, change.cleared).entries;
    if (const auto layer = change.AsOne(collide_)) {
      ForEachChange(0, *layer, [&](std::string_view key, std::string_view entry) {
        entries.emplace_back(key.substr(disk::kIdBytes), entry);
      });
    }
    if (change.cleared) continue;
    std::vector<std::string_view>& keys = replaced.emplace_back(table).keys;
    for (const auto& entry : entries) keys.push_back(entry.first);
  }
  // Writers have read most of these, so they come from the cache.
  const std::vector<std::string> values = before.Get(replaced);
  write.undo = BeginUndo(write.before.stamp, write.stamp);
  for (auto value = values.begin(); SharedDatabase::TableWrite & table : write.tables) {
    std::string items;
    if (table.cleared) {
      for (SharedMoment::Cursor cursor; !cursor.ended && items.size() <= kMostUndoBytes;) {
        for (const auto& entry : before.Next(table.table, cursor)) AddEntry(entry.first, entry.second, items);
      }
    } else {
      for (const auto& entry : table.entries) AddEntry(entry.first, *value++, items);
      if (std::ranges::any_of(changes.at(table.table).layers, &Layer::expires)) DeleteExpired(now, table, items);
    }
    AddUndo(table.table, table.cleared ? Undone::kWhole : Undone::kKeys, items, write.undo);
  }
}

// It looks at two entries for each that is written, so those that have expired stay fewer than those that have not.
void WriteMaker::DeleteExpired(int64_t now, SharedDatabase::TableWrite& write, std::string& undo) {
  Sweep& sweep = sweeps_[write.table];
  sweep.owed += 2 * write.entries.size();
  if (sweep.owed < SharedDatabase::kPageEntries && std::chrono::steady_clock::now() < sweep.due) return;
  sweep.due = std::chrono::steady_clock::now() + kSweepEvery;
  std::unordered_set<std::string> written;
  for (const auto& entry : write.entries) written.insert(entry.first);
  do {
    SharedDatabase::Answer page = link_->Use(Link::As::kOwner, After(kPatience), [&](SharedDatabase& database) {
      return database.Scan(write.table, sweep.place);
    });
    for (size_t item = 0; item < page.items.size(); item += 2) {
      if (!HasExpired(disk::ExpiryOf(page.items[item + 1]), now) || !written.insert(page.items[item]).second) continue;
      AddEntry(page.items[item], page.items[item + 1], undo);
      write.entries.emplace_back(page.items[item], "");
    }
    sweep.place = std::move(page.cursor);
    sweep.owed -= sweep.place.empty() ? sweep.owed : std::min(sweep.owed, SharedDatabase::kPageEntries);
  } while (sweep.owed >= SharedDatabase::kPageEntries);
}

}  // namespace trident
