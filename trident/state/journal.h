// Puts a store's commits on disk, on a thread of its own.
#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <vector>

#include "trident/state/outcomes.h"
#include "trident/state/own_thread.h"

namespace trident {

// All the commits that arrive during one write go into the next, so they share its sync and a key that several changed
// is written once. Safe to share between threads.
class Journal {
 public:
  // What one commit changed on disk, by the states' ids.
  struct Write {
    uint32_t id;
    bool cleared;
    std::shared_ptr<const Layer> layer;
  };

  // `publish` is told the last commit of each write, with its snapshot, before those who wait are. `tidy` follows them.
  struct Hooks {
    std::function<void(Store::Ticket, std::shared_ptr<const Snapshot>)> publish;
    std::function<void(Store::Ticket)> tidy;
  };

  Journal(Hooks hooks, bool collide) : hooks_(std::move(hooks)), collide_(collide) {}
  // Writes what is left.
  ~Journal();

  // Before the first commit that has writes.
  void Use(Storage& storage);
  bool on_own_thread() const { return thread_.is_current(); }

  // Throws once a write has failed.
  void CheckHealth() const;
  // Tickets rise. A commit with nothing to write is published at once, unless others are before it.
  void Add(Store::Ticket ticket, std::vector<Write> writes, bool urgent, std::shared_ptr<const Snapshot> after);
  void Await(Store::Ticket ticket, Outcomes::Done done, bool urgent);

 private:
  struct Group {
    std::vector<Write> writes;
    std::shared_ptr<const Snapshot> after;
    Store::Ticket last = 0;
    size_t bytes = 0;
    bool urgent = false;
  };

  void Serve();
  void Flush(const Group& group) const;

  const Hooks hooks_;
  const bool collide_;
  Storage* storage_ = nullptr;

  mutable std::mutex mutex_;  // Guards all below.
  std::condition_variable changed_;
  Group next_;
  bool writing_ = false;
  Outcomes outcomes_;
  absl::Status failure_;
  bool closing_ = false;
  OwnThread thread_;
};

}  // namespace trident
