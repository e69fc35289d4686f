#pragma once

#include <span>
#include <vector>

#include "trident/operators/groups.h"

namespace trident {

// Combines the equal groups of several lanes, on all threads, into the one whose first row came first. The others get
// kNoRow for their morsel. It must last as long as the groups, which may come to point into it.
class GroupMerge {
 public:
  GroupMerge(Run& run, std::span<const LaneGroups> parts);

  // As Sink::Finish.
  Work Round(size_t round);

 private:
  struct Scratch {
    explicit Scratch(Run& run) : keys(run.budget(), run.options().collide_hashes), arena(run.budget()) {}

    Keys keys;
    Arena arena;
  };

  // A lane's group within one range of hashes.
  struct Member {
    uint32_t hash;
    uint32_t part;
    uint32_t id;
    uint32_t leader;    // The first member with the same key.
    uint32_t earliest;  // In a leader: the member with its key that arrived first.
  };

  Work ByPairs(size_t round);
  // Looks for the groups `first` to `end` of `part` in `other`.
  void MergePair(const LaneGroups& part, size_t first, size_t end, const LaneGroups& other, Scratch& scratch);

  Work ByHashes(size_t round);
  const Key& KeyOf(const Member& member) const { return parts_[member.part].groups.table().keys()[member.id]; }
  uint32_t& MorselOf(const Member& member) const { return parts_[member.part].first_morsels[member.id]; }
  void Match(std::span<Member> members);
  void Combine(std::span<const Member> members, Arena& arena);

  Run& run_;
  std::vector<LaneGroups> parts_;
  PerLane<Scratch> scratch_;
};

}  // namespace trident
