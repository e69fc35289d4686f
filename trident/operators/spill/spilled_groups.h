#pragma once

#include <atomic>

#include "trident/operators/collect.h"
#include "trident/operators/groups.h"
#include "trident/operators/spill/partitions.h"
#include "trident/operators/spill/sorted_runs.h"

namespace trident {

// What a grouping does once its groups have had their share of memory. Those groups stay, as residents, and later rows
// are set aside by key. At the end each partition is grouped alone: first its residents, then its rows. Aggregators
// that cannot combine go on folding into their residents, and only rows with new keys are set aside. The results are
// sorted back into the order of the groups' first rows.
class SpilledGroups {
 public:
  // `in` and `grouping` outlive it.
  SpilledGroups(Run& run, std::span<const Type> in, const Grouping& grouping, Combining combining, bool save);

  // Calls `fold`, which adds `rows` rows to some groups, and sees how much memory that takes.
  void Measure(size_t rows, const auto& fold) {
    const size_t before = run_.budget().used();
    fold();
    Folded(rows, before);
  }
  // Once this is so, it stays so.
  bool full() const { return full_; }

  // Takes rows in place of `residents`, which are the lane's own unless rows come in turn.
  void SetAside(const Chunk& rows, Lane& lane, Groups& residents);
  bool spilled() const { return spilled_; }

  // The rounds of Sink::Finish. The residents may go once one says kDone.
  Work Finish(size_t round, const std::vector<LaneGroups>& residents);
  SortedRuns& results() { return results_; }

 private:
  struct Part {
    Part(std::span<const Type> types, Run& run);

    Arrivals arrivals;
    Keys keys;
    Buffer<uint32_t> ids;
    Picked picked;
  };
  // Residents, with the hash and number of each, in order.
  struct Indexed {
    LaneGroups residents;
    Buffer<uint64_t> by_hash;
  };

  // When the first row of a group came.
  using Arrival = std::function<int64_t(uint32_t group)>;

  void Folded(size_t rows, size_t used_before);
  void Index(Indexed& indexed);
  void Group(Partition& partition, size_t room);
  void WriteResults(const Groups& groups, std::span<const uint32_t> order, const Arrival& first_of);

  Run& run_;
  std::span<const Type> in_;
  const std::vector<Type> numbered_;
  const Grouping& grouping_;
  const size_t keys_;
  const Combining combining_;
  const bool save_;

  std::atomic<size_t> used_at_start_ = SIZE_MAX;
  std::atomic<size_t> growth_ = 0;
  std::atomic<size_t> folded_ = 0;
  std::atomic<size_t> row_bytes_ = 0;
  std::atomic<bool> full_ = false;
  std::atomic<bool> spilled_ = false;

  SortedRuns results_;
  Partitioner partitioner_;
  PerLane<Part> parts_;
  std::vector<Partition> partitions_;
  std::vector<Indexed> indexed_;
};

}  // namespace trident
