#pragma once

#include <memory>
#include <span>
#include <vector>

#include "trident/data/key_table.h"
#include "trident/execution/run.h"

namespace trident {

// The layout of the chunks that a grouping takes: the keys, then each aggregator's input.
struct Grouping {
  struct Member {
    BoundAggregator aggregator;
    size_t inputs;
  };

  std::vector<Type> key_types;
  std::vector<Member> members;
};

// Groups, numbered in the order of their arrival, with each aggregator's running value. Without keys there is one.
class Groups {
 public:
  // `grouping` outlives it.
  Groups(const Grouping& grouping, Run& run);

  size_t size() const { return size_; }
  const KeyTable& table() const { return table_; }
  Accumulator& accumulator(size_t member) const { return *accumulators_[member]; }
  Arena& arena() { return arena_; }

  // The group of each row of `keys`, made if it is new. Valid until the next call; null without keys.
  const uint32_t* Locate(const Chunk& keys);
  // The same for the keys `from` of a table.
  const uint32_t* Locate(const KeyTable& keys, std::span<const uint32_t> from);
  // Folds the aggregators' inputs into the groups `ids`.
  void Fold(const Chunk& inputs, const uint32_t* ids);
  // Locates and folds, and returns the groups. It ignores further columns.
  const uint32_t* Add(const Chunk& in);
  // Folds all of `later` in, after what this has.
  void Absorb(Groups& later);
  // The same for its groups `from`, whose new numbers it returns.
  const uint32_t* Absorb(Groups& later, std::span<const uint32_t> from);
  // Folds groups of `later` into ones that are here already. Threads may do so for different groups.
  void Combine(std::span<const uint32_t> into, Groups& later, std::span<const uint32_t> from, Arena& arena);
  void HashAll() { table_.HashAll(keys_); }
  void Clear();

 private:
  // Gives each group that is new in the table its running values.
  void Grow();

  const Grouping& grouping_;
  Run& run_;
  Keys keys_;
  KeyTable table_;
  Buffer<uint32_t> ids_;
  Arena arena_;
  std::vector<std::unique_ptr<Accumulator>> accumulators_;
  size_t size_ = 0;
};

// The groups that one lane has made of its share of the rows.
struct LaneGroups {
  Groups& groups;
  // The morsel of each group's first row; empty if these are all the groups, in order.
  std::span<uint32_t> first_morsels;
};

// Turns groups into rows, for one lane: the keys, then each aggregator's results.
class GroupReader {
 public:
  // With `save`, each aggregator gives the value that it can go on from.
  GroupReader(const Grouping& grouping, Run& run, bool save);

  // Valid until the next call.
  Chunk Read(const Groups& groups, std::span<const uint32_t> ids);

  bool one_row_each() const { return one_row_each_; }

  static std::vector<Type> ResultTypes(const Grouping& grouping, bool save);

 private:
  // Repeats rows so that each group has every combination of its aggregators' rows, and returns their number.
  size_t Cross(size_t groups);

  const Grouping& grouping_;
  const bool save_;
  bool one_row_each_ = true;
  Run& run_;
  Columns keys_;
  std::vector<std::unique_ptr<Output>> results_;
  Columns crossed_;
  std::vector<Column> columns_;
};

}  // namespace trident
