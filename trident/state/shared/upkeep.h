#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "trident/state/own_thread.h"
#include "trident/state/shared/moment.h"

namespace trident {

// A lease passes to another process this long after its holder was last heard from.
inline constexpr std::chrono::milliseconds kLeaseTime(3000);

// A thread that renews leases, keeps old moments readable, and looks for the end of an outage. It sleeps while there
// is none of these. Safe to share between threads.
class Upkeep {
 public:
  explicit Upkeep(std::shared_ptr<Link> link) : link_(std::move(link)) {}
  ~Upkeep();

  // Renews it until it is dropped or lost.
  void Hold(const std::string& lease, int64_t token);
  // As of the last renewal: neither held nor wanted if it has been lost.
  SharedDatabase::Lease Standing(const std::string& lease) const;
  // Stops renewing it, and returns its token, or 0.
  int64_t Drop(const std::string& lease);
  // Lets others have it at once, if the store can be told soon.
  void GiveBack(const std::string& lease);

  void Watch(const std::shared_ptr<SharedMoment>& moment);
  // The link's. Asking has the store tried again soon, in case nobody else is waiting for it.
  absl::Status trouble();

 private:
  struct Held {
    int64_t token;
    bool wanted = false;
  };

  void Rouse();
  void Serve();
  void Renew(const std::string& lease, int64_t token);

  const std::shared_ptr<Link> link_;
  mutable std::mutex mutex_;  // Guards all below.
  std::condition_variable changed_;
  std::map<std::string, Held> leases_;
  std::vector<std::weak_ptr<SharedMoment>> moments_;
  bool busy_ = false;
  bool closing_ = false;
  OwnThread thread_;
};

}  // namespace trident
