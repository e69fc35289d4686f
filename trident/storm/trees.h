// The trees of tuples that spouts are waiting to hear of.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <vector>

#include "trident/storm.h"

namespace trident::storm {

using TreeId = uint64_t;

// A tree is open until its last tuple is acked, and then waits for its batch to commit; or it fails. For one thread.
class Trees {
 public:
  // Gets each tree once.
  using Tell = std::function<void(size_t task, const Value& id, bool acked)>;

  Trees(const Options& options, Tell tell) : options_(options), tell_(std::move(tell)) {}

  // The new tree has one tuple.
  TreeId Plant(size_t task, Value id, int64_t now);
  // These pass over a tree that is no longer open.
  void Grow(TreeId tree, size_t tuples);
  void Ack(TreeId tree);
  void Fail(TreeId tree, int64_t now);
  void FailExpired(int64_t now);

  // The trees that have become complete since the last batch belong to a new one.
  void EndBatch();
  // Tells of the trees of the first `committed` batches, and of the failures that are due.
  void TellSettled(uint64_t committed, int64_t now);
  void FailAll();

 private:
  struct Tree {
    size_t task;
    Value id;
    // When it times out, or when its failure is told.
    int64_t due;
    size_t unacked = 1;
    // Once it is complete: how many batches must have committed.
    uint64_t batches = 0;
  };

  void TellFirst(std::deque<Tree>& trees, bool acked);

  const Options& options_;
  Tell tell_;
  TreeId planted_ = 0;
  uint64_t batches_ = 0;
  // Each is in the order in which its trees are due.
  std::map<TreeId, Tree> open_;
  std::deque<Tree> complete_;
  std::deque<Tree> failed_;
};

}  // namespace trident::storm
