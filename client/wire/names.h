// Keeps up with the servers that a client's or a worker's list stands for.
#pragma once

#include <chrono>
#include <future>
#include <string>
#include <vector>

#include "client/wire/endpoint.h"
#include "trident/call.h"

namespace drpc::wire {

// For one thread, which it never blocks: each look-up has a thread of its own.
class Names {
 public:
  explicit Names(const std::vector<Endpoint>& listed);

  // Takes the look-ups that have ended, and begins those that are due, which is sooner while no server is `serving`.
  // Returns whether any had ended.
  bool Refresh(bool serving);
  bool looking() const;
  // How soon Refresh may have more to do.
  std::chrono::milliseconds patience() const;

  // Each once. A name that can no longer be looked up keeps those that it had.
  std::vector<Endpoint> servers() const;
  // "NAME: CAUSE" for each name that has none.
  std::vector<std::string> failures() const;

 private:
  using Found = absl::StatusOr<std::vector<Endpoint>>;

  struct Entry {
    Endpoint listed;
    bool is_name = false;
    Found found = absl::UnavailableError("it has not been looked up");
    std::future<Found> lookup;
    trident::Deadline found_at;
  };

  std::vector<Entry> entries_;
};

}  // namespace drpc::wire
