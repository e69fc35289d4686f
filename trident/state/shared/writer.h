// How one process writes a shared store.
#pragma once

#include <condition_variable>
#include <mutex>
#include <unordered_set>
#include <vector>

#include "trident/state/outcomes.h"
#include "trident/state/own_thread.h"
#include "trident/state/shared/flush.h"
#include "trident/state/shared/upkeep.h"

namespace trident {

// Processes take turns, in the order of asking, at a lease on the whole store. While this one has it, its writers lock
// keys among themselves and go on from each other's commits, which its thread sends in groups. The database refuses a
// group once the lease has passed on, and then all commits that it has not got fail. Safe to share between threads.
class SharedWriter {
 public:
  using Ticket = Store::Ticket;

  // What has been applied and is not yet in the database, over that.
  struct Applied {
    std::shared_ptr<SharedMoment> base;
    ChangesByTable changes;
  };

  // Its tickets follow `no_ticket`.
  SharedWriter(std::shared_ptr<Link> link, Upkeep& upkeep, size_t cache_bytes, bool collide, Ticket no_ticket);
  // Sends what is left.
  ~SharedWriter();

  bool on_own_thread() const { return thread_.is_current(); }

  // As in Store.
  bool Acquire(KeyLocks::Request& request);
  void Release(KeyLocks::Request& request);
  void Await(Ticket ticket, Outcomes::Done done, bool urgent);
  // Grants a request for no keys at once, if any writer has its turn.
  bool Join(KeyLocks::Request& request);

  Applied Newest(GiveUp give_up) const;
  // These need a turn, and throw if that is worth nothing. Apply takes no changes from `commit`.
  void CheckLease() const;
  Ticket Apply(const ChangesByTable& changes, const Commit& commit);

 private:
  using Clock = std::chrono::steady_clock;
  using Lock = std::unique_lock<std::mutex>;

  // With kClosing it has the lease and admits no more writers. With kLost, those that it has admitted will fail.
  enum class Phase : uint8_t { kFree, kOpen, kClosing, kLost };

  struct Group {
    ChangesByTable changes;
    Ticket last = 0;
    int64_t now = 0;
    bool urgent = false;
    Clock::time_point since;
  };

  bool full() const;

  // These run on its thread, with the lock held but for their waits.
  void Serve();
  bool Take(Lock& lock);
  void Admit(Lock& lock);
  void Hold(Lock& lock);
  void Flush(Lock& lock, bool give_up_lease);
  // Without the lock. Returns whether others want the lease.
  bool Send(const Group& group, bool give_up_lease, EntryCache::Mark& mark);

  const std::shared_ptr<Link> link_;
  Upkeep& upkeep_;
  const std::shared_ptr<EntryCache> cache_;
  const bool collide_;
  const int64_t id_ = RandomToken();
  KeyLocks locks_;

  // The thread's own.
  WriteMaker maker_;
  int64_t token_ = 0;
  bool wanted_ = false;
  Clock::duration flush_time_{0};

  mutable std::mutex mutex_;  // Guards all below.
  std::condition_variable changed_;
  Phase phase_ = Phase::kFree;
  absl::Status loss_;
  EntryCache::Mark mark_;
  std::vector<KeyLocks::Request*> waiting_;
  std::unordered_set<const KeyLocks::Request*> admitted_;
  Clock::time_point last_used_;
  Group sending_;
  Group next_;
  Ticket last_ticket_;
  Outcomes outcomes_;
  bool closing_ = false;
  OwnThread thread_;
};

}  // namespace trident
