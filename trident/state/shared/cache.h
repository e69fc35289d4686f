#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "trident/state/shared/database.h"

namespace trident {

// The entries that this process's writers have read or written, for as long as nobody else commits. Safe to share
// between threads.
class EntryCache {
 public:
  using Head = SharedDatabase::Head;
  using Key = std::pair<std::string, std::string>;

  // A commit, among an unbroken run of this process's own.
  struct Mark {
    Head head;
    uint64_t run = 0;
  };

  // A value, and the last version that it is known to have lasted to.
  struct Seen {
    std::string_view table;
    std::string_view key;
    std::string_view value;
    int64_t until;
  };

  explicit EntryCache(size_t most_bytes) : most_bytes_(most_bytes) {}

  // The store is at `head`. All is forgotten unless that is where the cache is.
  Mark Resume(Head head);
  Mark Advance(const SharedDatabase::Write& written);
  void Forget();

  // Sets those of `values` that it knows at `mark`, which has one for each key.
  void Find(const Mark& mark, const SharedDatabase::Wanted& wanted, std::span<std::optional<std::string>> values);
  // The values were read at `mark`.
  void Add(const Mark& mark, std::span<const Seen> seen);
  // The engine's own keys that writers looked up before the cache was last forgotten, and so will again. They ride
  // along with the next read, and are given once.
  std::set<Key> TakeUsual();

 private:
  struct Known {
    std::string value;
    int64_t since;
  };

  using Table = absl::flat_hash_map<std::string, Known>;

  Table& TableOf(std::string_view name);
  void Put(Table& table, std::string_view key, std::string_view value, int64_t since);
  void Empty();

  const size_t most_bytes_;
  std::mutex mutex_;  // Guards all below.
  Mark mark_;
  std::map<std::string, Table, std::less<>> tables_;
  size_t bytes_ = 0;
  std::set<Key> asked_;
  std::set<Key> usual_;
};

}  // namespace trident
