#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <mutex>
#include <unordered_set>
#include <vector>

namespace trident {

// Lets batches that write the same key take turns, while others go on. A batch asks once, for all that it will write,
// so no two can wait for each other. Safe to share between threads.
class KeyLocks {
 public:
  struct Request {
    // Hashes of keys, unless it wants the whole store.
    std::vector<uint64_t> keys;
    bool whole_store = false;
    // Called, without a lock held, when it is granted after a wait.
    std::function<void()> wake;
    // The slot of a state that it writes, which tells a shared store from the local one.
    size_t slot = 0;

    // Guarded by the locks' mutex.
    bool queued = false;
    bool granted = false;
  };

  // Returns whether the request is granted; if not it is queued, and may be asked about again. It must stay in place
  // until it is released.
  bool Acquire(Request& request);
  // Whether another has the whole store, and nobody is queued for it.
  bool IsNext(const Request& request);
  // Gives up the keys, or the place in the queue.
  void Release(Request& request);

 private:
  bool TryGrant(Request& request);

  std::mutex mutex_;  // Guards all below.
  std::unordered_set<uint64_t> held_;
  size_t holders_ = 0;
  bool whole_store_held_ = false;
  std::list<Request*> queue_;
  size_t whole_store_queued_ = 0;
};

}  // namespace trident
