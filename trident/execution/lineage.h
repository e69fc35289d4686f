// What limits the calls that `call` steps make, at any depth, for one caller's call.
#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "trident/internal/memory.h"

namespace trident {

class Store;

struct CallTree {
  explicit CallTree(size_t max_memory_bytes) : budget(max_memory_bytes) {}

  Budget budget;
  std::atomic<size_t> under_way = 0;
  // Set once a limit on nested calls is passed. From then on no `default` may stand in for a failure.
  std::atomic<bool> exploded = false;
};

struct Lineage {
  std::shared_ptr<CallTree> tree;
  size_t depth = 0;
  // The stores in which the calls above have writes to commit.
  std::vector<const Store*> writing;
};

}  // namespace trident
