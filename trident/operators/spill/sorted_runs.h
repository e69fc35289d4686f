#pragma once

#include <deque>
#include <memory>
#include <mutex>

#include "trident/operators/collect.h"
#include "trident/operators/ordering.h"
#include "trident/operators/spill/spool.h"

namespace trident {

// A merge sort on disk. Rows are added in sorted runs, from any lanes, and then given out as a Source does, in order
// and without the columns that order them. Rows may tie only within one run, where they keep their order.
class SortedRuns {
 public:
  // Only the first `limit` rows are wanted.
  SortedRuns(Run& run, std::vector<Type> types, Ordering ordering, size_t limit = SIZE_MAX);
  ~SortedRuns();

  // Orders rows by that many numbers from Arrivals.
  static Ordering ByArrival(size_t columns) { return {std::vector<bool>(columns, false)}; }

  SpillFile& file() { return file_; }
  std::span<const Type> types() const { return types_; }

  // Takes rows in any order.
  void Add(const Chunk& rows);
  // Takes a spool of its file, whose rows are in order.
  void Add(Spool run);

  size_t CountMorsels();
  bool HasMore() const { return merger_ != nullptr; }
  Chunk Read(size_t morsel, Lane& lane);

 private:
  class Merger;

  // Takes as many runs as can be read side by side.
  std::unique_ptr<Merger> MergeSome();

  Run& run_;
  const std::vector<Type> types_;
  const Ordering ordering_;
  const size_t limit_;
  SpillFile file_;
  std::mutex mutex_;
  std::deque<Spool> runs_;

  std::unique_ptr<Merger> merger_;
  std::unique_ptr<Columns> wave_;
  Chunk rows_;
  PerLane<Slicer> slicers_;
};

// Has `collector`, whose rows have the types `in`, spill into the result. That sorts them stably by `ordering`.
std::unique_ptr<SortedRuns> SpillSorted(Collector& collector, Run& run, std::span<const Type> in, Ordering ordering,
                                        size_t limit = SIZE_MAX);

}  // namespace trident
