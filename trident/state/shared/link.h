#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "absl/status/status.h"
#include "trident/state/shared/database.h"

namespace trident {

// A positive number that no other process will draw.
int64_t RandomToken();

// The connections to one shared store. Safe to share between threads.
class Link {
 public:
  using Connect = std::function<std::unique_ptr<SharedDatabase>()>;

  // Readers share a few connections. Those who hold or renew leases do not wait behind them.
  enum class As : uint8_t { kReader, kOwner };

  explicit Link(Connect connect) : connect_(std::move(connect)) {}

  // Does `act(database)`, again and again while the store is out of reach. Throws Outage once `give_up` says so.
  template <typename Act>
  auto Use(As as, const GiveUp& give_up, Act act) {
    decltype(act(std::declval<SharedDatabase&>())) result;
    Repeat(as, give_up, [&](SharedDatabase& database) { result = act(database); });
    return result;
  }

  // Why the last attempt failed or is slow; OK once one has succeeded.
  absl::Status trouble() const;
  void CloseIdle();

 private:
  void Repeat(As as, const GiveUp& give_up, const std::function<void(SharedDatabase&)>& act);
  void Attempt(As as, const GiveUp& give_up, const std::function<void(SharedDatabase&)>& act);
  void Note(absl::Status trouble);

  const Connect connect_;
  mutable std::mutex mutex_;  // Guards all below.
  std::condition_variable freed_;
  std::vector<std::unique_ptr<SharedDatabase>> idle_;
  size_t readers_ = 0;
  absl::Status trouble_;
};

}  // namespace trident
