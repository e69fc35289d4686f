// Keeps up with the servers that a client's list stands for.
#pragma once

#include <future>
#include <string>
#include <vector>

#include "client/wire/endpoint.h"
#include "trident/call.h"

namespace drpc {

// For one thread, which it never blocks: each look-up has a thread of its own.
class Names {
 public:
  explicit Names(const std::vector<wire::Endpoint>& listed);

  // Takes the look-ups that have ended, and begins one for each name whose last is older than `age`. Returns whether
  // any had ended.
  bool Refresh(trident::Clock::duration age);
  bool looking() const;

  // Each once. A name that can no longer be looked up keeps those that it had.
  std::vector<wire::Endpoint> servers() const;
  // "NAME: CAUSE" for each name that has none.
  std::vector<std::string> failures() const;

 private:
  using Found = absl::StatusOr<std::vector<wire::Endpoint>>;

  struct Entry {
    wire::Endpoint listed;
    bool is_name = false;
    Found found = absl::UnavailableError("it has not been looked up");
    std::future<Found> lookup;
    trident::Deadline found_at;
  };

  std::vector<Entry> entries_;
};

}  // namespace drpc
