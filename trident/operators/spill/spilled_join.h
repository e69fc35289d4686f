#pragma once

#include "trident/operators/spill/partitions.h"
#include "trident/operators/spill/sorted_runs.h"

namespace trident {

// A join whose table does not fit in memory. Both sides are set aside by key and joined a partition at a time; where
// one key has too many rows, they are taken some at a time. The results are sorted back into the order that a join in
// memory gives.
class SpilledJoin {
 public:
  struct Shape {
    // Of the results, which go on with the left side's other columns and then the right's.
    std::vector<Type> key_types;
    bool keeps_left;
    bool keeps_right;
  };

  // What takes the right side's rows, with their types.
  struct Table {
    Collector& rows;
    std::span<const Type> types;
  };

  // Each side has its keys first.
  SpilledJoin(Run& run, std::span<const Type> left, std::span<const Type> right, const Shape& shape);

  // These take rows with a last column from Arrivals, from any lanes.
  void AddLeft(const Chunk& rows) { left_.partitioner.Add(rows); }
  void AddRight(const Chunk& rows) { right_.partitioner.Add(rows); }

  Work Join();
  SortedRuns& results() { return results_; }

 private:
  struct Side {
    Side(SpillFile& file, std::span<const Type> in, size_t keys)
        : types(Arrivals::TypesWith(in, in.size())), partitioner(file, keys) {}

    std::vector<Type> types;
    Partitioner partitioner;
    std::vector<Partition> partitions;
  };
  class Results;

  void Join(Partition& left, Partition& right, size_t room);
  // Joins some of the right side's rows with all of the left's. `matched` is for those, over all calls.
  void Match(const Spool& left, const Chunk& right, bool last, std::vector<bool>& matched, Results& results);

  Run& run_;
  const Shape& shape_;
  const size_t keys_;
  SortedRuns results_;
  Side left_;
  Side right_;
};

// Adds the way that the rows of `left` take if the join's table has spilled, and that none takes if not. The result
// has no names. Its ids are the keys and the left side's other fields; its rows also have `passed`, the table's
// payload.
Flow AddSpilledJoin(Graph& graph, const Flow& left, Names keys, const ColumnIds& passed,
                    const SpilledJoin::Shape& shape, const std::function<SpilledJoin::Table(Run&)>& table);

}  // namespace trident
