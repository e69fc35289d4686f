#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <string>

#include "trident/state/layer.h"
#include "trident/state/shared/moment.h"

namespace trident {

using ChangesByTable = std::map<std::string, PendingChanges, std::less<>>;

// Turns commits into one write. For one thread.
class WriteMaker {
 public:
  WriteMaker(std::shared_ptr<Link> link, bool collide) : link_(std::move(link)), collide_(collide) {}

  // Fills in the tables and the undo of a write that has its stamps. `before` is the store as it is.
  void Make(const ChangesByTable& changes, int64_t now, SharedMoment& before, SharedDatabase::Write& write);

 private:
  // How far the search for a table's expired entries has got.
  struct Sweep {
    std::string place;
    size_t owed = 0;
    std::chrono::steady_clock::time_point due;
  };

  void DeleteExpired(int64_t now, SharedDatabase::TableWrite& write, std::string& undo);

  const std::shared_ptr<Link> link_;
  const bool collide_;
  std::map<std::string, Sweep> sweeps_;
};

}  // namespace trident
