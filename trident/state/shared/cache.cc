#include "trident/state/shared/cache.h"

#include "trident/state/shared/undo.h"

namespace trident {
namespace {

constexpr size_t kEntryBytes = 128;
constexpr size_t kMostUsualKeys = 256;

}  // namespace

EntryCache::Mark EntryCache::Resume(Head head) {
  const std::lock_guard lock(mutex_);
  if (head != mark_.head) {
    Empty();
    mark_ = {head, mark_.run + 1};
    usual_ = std::exchange(asked_, {});
  }
  return mark_;
}

EntryCache::Mark EntryCache::Advance(const SharedDatabase::Write& written) {
  const std::lock_guard lock(mutex_);
  mark_.head = {written.before.version + 1, written.stamp};
  for (const SharedDatabase::TableWrite& write : written.tables) {
    Table& table = TableOf(write.table);
    if (write.cleared) table.clear();
    for (const auto& [key, value] : write.entries) Put(table, key, value, mark_.head.version);
  }
  if (bytes_ > most_bytes_) Empty();
  return mark_;
}

void EntryCache::Forget() { Resume({.version = -1}); }

void EntryCache::Find(const Mark& mark, const SharedDatabase::Wanted& wanted,
                      std::span<std::optional<std::string>> values) {
  const std::lock_guard lock(mutex_);
  if (mark.run != mark_.run) return;
  if (wanted.table.starts_with('(') && wanted.keys.size() == 1 && asked_.size() < kMostUsualKeys) {
    asked_.emplace(wanted.table, wanted.keys[0]);
  }
  const Table& table = TableOf(wanted.table);
  for (size_t index = 0; index < values.size(); ++index) {
    const auto found = table.find(AsKey(wanted.keys[index]));
    if (found != table.end() && found->second.since <= mark.head.version) values[index] = found->second.value;
  }
}

void EntryCache::Add(const Mark& mark, std::span<const Seen> seen) {
  const std::lock_guard lock(mutex_);
  if (mark.run != mark_.run) return;
  if (bytes_ > most_bytes_) Empty();
  for (const Seen& one : seen) {
    if (one.until >= mark_.head.version) Put(TableOf(one.table), one.key, one.value, mark.head.version);
  }
}

std::set<EntryCache::Key> EntryCache::TakeUsual() {
  const std::lock_guard lock(mutex_);
  return std::exchange(usual_, {});
}

EntryCache::Table& EntryCache::TableOf(std::string_view name) {
  const auto found = tables_.find(name);
  return found != tables_.end() ? found->second : tables_[std::string(name)];
}

void EntryCache::Put(Table& table, std::string_view key, std::string_view value, int64_t since) {
  const auto [place, added] = table.try_emplace(AsKey(key));
  bytes_ += (added ? kEntryBytes + key.size() : 0) + value.size() - place->second.value.size();
  place->second = {std::string(value), since};
}

void EntryCache::Empty() {
  tables_.clear();
  bytes_ = 0;
}

}  // namespace trident
