#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "absl/container/flat_hash_set.h"
#include "trident/state/shared/cache.h"
#include "trident/state/shared/link.h"
#include "trident/state/shared/undo.h"
#include "trident/store.h"

namespace trident {

// All tables of a shared store at one commit. Safe to share between threads. Reading throws as trouble.h says.
class SharedMoment : public std::enable_shared_from_this<SharedMoment> {
 public:
  // Goes through a table once.
  struct Cursor {
    std::string place;
    bool ended = false;
    // Hashes of the keys that have been given.
    absl::flat_hash_set<std::pair<size_t, size_t>> given;
  };

  // The commit is that of the first read. Without `give_up`, each read waits for kPatience.
  SharedMoment(std::shared_ptr<Link> link, GiveUp give_up) : link_(std::move(link)), give_up_(std::move(give_up)) {}
  // Before any read: it is at one of this process's own commits, and reads through the cache.
  void PinTo(std::shared_ptr<EntryCache> cache, EntryCache::Mark mark);

  // The value of each key, empty if it is absent, in at most one round trip unless the store has changed meanwhile.
  std::vector<std::string> Get(std::span<const SharedDatabase::Wanted> wanted);
  // Some more entries, perhaps none.
  SharedDatabase::Entries Next(std::string_view table, Cursor& cursor);
  // For StateView::base, with the id 0.
  std::shared_ptr<const Storage::Moment> Of(std::string table);

  // Fetches the undos that it will need before they are gone, if it has not read for a while.
  void KeepAlive(const GiveUp& give_up);

 private:
  GiveUp Patience() const { return give_up_ ? give_up_ : After(kPatience); }
  void Fetch(std::span<const SharedDatabase::Wanted> wanted, std::span<std::optional<std::string>> values);
  void CatchUp(SharedDatabase::Head head, Link::As as, const GiveUp& give_up);

  const std::shared_ptr<Link> link_;
  const GiveUp give_up_;
  std::shared_ptr<EntryCache> cache_;
  EntryCache::Mark mark_;

  std::mutex mutex_;  // Guards all below, and is held while it reads.
  std::optional<Past> past_;
  std::chrono::steady_clock::time_point read_at_ = std::chrono::steady_clock::now();
  // Lone keys, such as a window's clock, which each chunk of a batch asks for again.
  std::map<EntryCache::Key, std::string> lone_;
};

}  // namespace trident
