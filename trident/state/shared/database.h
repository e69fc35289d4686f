// The little that a database must do to be a shared store. docs/shared-stores.md has the protocol.
#pragma once

#include <chrono>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "trident/state/patience.h"
#include "trident/state/trouble.h"

namespace trident {

// One connection to one store, for one thread at a time. A store is named tables that map bytes to bytes. Each method
// is one round trip and one atomic act, during which the database never waits for this process; and each may be
// repeated. They throw Error, which is UNAVAILABLE if that may help, and then the connection is dropped.
class SharedDatabase {
 public:
  // How long a commit's undo is kept, and a writer's last stamp; and how long one who asked for a lease keeps others
  // behind it, and its place in the queue.
  static constexpr std::chrono::milliseconds kUndoTime{15'000};
  static constexpr std::chrono::milliseconds kWriterTime{3'600'000};
  static constexpr std::chrono::milliseconds kAskerTime{500};
  static constexpr std::chrono::milliseconds kPlaceTime{10'000};
  // About this many entries are a page of a scan.
  static constexpr size_t kPageEntries = 2000;
  // Of all that a database holds and runs for the store. Any change to that needs another.
  static constexpr std::string_view kFormat = "1";
  // The lease that a commit needs.
  static constexpr std::string_view kWriting = "writing";

  // The last commit: its number, and a random stamp, since a database that is restored gives out numbers again.
  struct Head {
    int64_t version = 0;
    int64_t stamp = 0;

    bool operator==(const Head&) const = default;
  };

  struct Wanted {
    std::string_view table;
    std::vector<std::string_view> keys;
  };

  struct Answer {
    Head head;
    std::vector<std::string> items;
    // Where a scan goes on; empty at its end.
    std::string cursor;
  };

  struct Lease {
    bool held = false;
    // Whether others are queued for it.
    bool wanted = false;
    Head head;
  };

  // An empty value deletes.
  using Entries = std::vector<std::pair<std::string, std::string>>;

  struct TableWrite {
    std::string table;
    bool cleared = false;
    // Of distinct keys.
    Entries entries;
  };

  struct Write {
    // One for each process, which has one write under way at a time.
    int64_t writer = 0;
    int64_t token = 0;
    Head before;
    int64_t stamp = 0;
    // How much longer to keep the lease; 0 gives it up.
    std::chrono::milliseconds keep{0};
    std::vector<TableWrite> tables;
    std::string undo;
  };

  virtual ~SharedDatabase() = default;

  // The items are the value of each key, empty if it is absent.
  virtual Answer Read(std::span<const Wanted> wanted) = 0;
  // The items are keys, each before its value. From an empty cursor on, every key that stays is given at least once.
  virtual Answer Scan(std::string_view table, std::string_view cursor) = 0;
  // The undos that are still kept of the commits after one version and up to another, in order.
  virtual std::vector<std::string> Undos(int64_t after, int64_t last) = 0;

  // Gives `token` the lease if it has it, or if it is free or has run out and nobody has been queued for longer.
  // Otherwise, with `queue`, it queues it.
  virtual Lease Take(std::string_view name, int64_t token, std::chrono::milliseconds time, bool queue) = 0;
  // Renews the lease if `token` has it, even one that has run out. No time gives it up. The head is not told.
  virtual Lease Keep(std::string_view name, int64_t token, std::chrono::milliseconds time) = 0;

  // Applies it if its token has the lease kWriting and the head is `before`. `held` says whether it has been applied,
  // now or earlier.
  virtual Lease Commit(const Write& write) = 0;

  // Set before each use. A wait that it ends throws UNAVAILABLE.
  GiveUp give_up;

 protected:
  // For each new connection, with what the database says of itself.
  static void CheckFormat(std::string_view stored) {
    if (stored != kFormat) throw OtherFormat("the shared store", stored, kFormat);
  }
};

}  // namespace trident
