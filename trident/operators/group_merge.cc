#include "trident/operators/group_merge.h"

#include <algorithm>
#include <array>

#include "trident/data/long_keys.h"
#include "trident/operators/collect.h"

namespace trident {
namespace {

// Looking one lane's keys up in another's table reads them in order, which is several times quicker than going by
// hashes. But the number of pairs is the square of that of the lanes.
constexpr size_t kMostPaired = 4;

}  // namespace

GroupMerge::GroupMerge(Run& run, std::span<const LaneGroups> parts) : run_(run), scratch_(run) {
  for (const LaneGroups& part : parts) {
    if (part.groups.size() != 0) parts_.push_back(part);
  }
}

Work GroupMerge::Round(size_t round) { return parts_.size() <= kMostPaired ? ByPairs(round) : ByHashes(round); }

// Two groups with one key cannot both be left, as they would have met in the round of their pair.
Work GroupMerge::ByPairs(size_t round) {
  size_t later = 1;
  for (; round >= later; ++later) round -= later;
  if (later >= parts_.size()) return {};
  const LaneGroups* smaller = &parts_[round];
  const LaneGroups* larger = &parts_[later];
  if (smaller->groups.size() > larger->groups.size()) std::swap(smaller, larger);
  const size_t step = run_.options().morsel_rows;
  return {Progress::kMore, CountMorselsOf(smaller->groups.size(), step), [=, this](size_t task, Lane& lane) {
            const size_t end = std::min((task + 1) * step, smaller->groups.size());
            MergePair(*smaller, task * step, end, *larger, scratch_.Get(lane.index(), run_));
          }};
}

// Which of two groups came first is a toss-up, so no branch depends on it.
void GroupMerge::MergePair(const LaneGroups& part, size_t first, size_t end, const LaneGroups& other,
                           Scratch& scratch) {
  using Ids = std::array<uint32_t, 1024>;
  struct Pairs {
    Ids own;
    Ids others;
    size_t count = 0;
  };
  while (first < end) {
    Pairs found;
    for (; first < end && found.count < found.own.size(); ++first) {
      found.own[found.count] = first;
      found.count += static_cast<size_t>(part.first_morsels[first] != kNoRow);
    }
    other.groups.table().Find(part.groups.table(), {found.own.data(), found.count}, scratch.keys, found.others.data());
    size_t hits = 0;
    for (size_t i = 0; i < found.count; ++i) {
      const uint32_t id = found.others[i];
      found.own[hits] = found.own[i];
      found.others[hits] = id;
      hits += static_cast<size_t>(id != kNoRow);
    }
    Ids morsels;
    for (size_t i = 0; i < hits; ++i) morsels[i] = other.first_morsels[found.others[i]];
    Pairs kept;
    Pairs given;
    for (size_t i = 0; i < hits; ++i) {
      const bool earlier = part.first_morsels[found.own[i]] < morsels[i];
      kept.own[kept.count] = given.own[given.count] = found.own[i];
      kept.others[kept.count] = given.others[given.count] = found.others[i];
      kept.count += static_cast<size_t>(earlier) & static_cast<size_t>(morsels[i] != kNoRow);
      given.count += static_cast<size_t>(!earlier);
    }
    const auto combine = [&](const LaneGroups& to, const Ids& into, const LaneGroups& loser, const Ids& from,
                             size_t count) {
      to.groups.Combine({into.data(), count}, loser.groups, {from.data(), count}, scratch.arena);
      for (size_t i = 0; i < count; ++i) loser.first_morsels[from[i]] = kNoRow;
    };
    combine(part, kept.own, other, kept.others, kept.count);
    combine(other, given.others, part, given.own, given.count);
  }
}

Work GroupMerge::ByHashes(size_t round) {
  if (round == 0) {
    return {Progress::kMore, parts_.size(), [this](size_t part, Lane& /*lane*/) { parts_[part].groups.HashAll(); }};
  }
  size_t groups = 0;
  for (const LaneGroups& part : parts_) groups += part.groups.size();
  const int bits = std::bit_width(2 * groups / run_.options().morsel_rows);
  return {Progress::kDone, size_t{1} << bits, [this, bits](size_t partition, Lane& lane) {
            Buffer<Member> members(run_.budget());
            for (uint32_t part = 0; part < parts_.size(); ++part) {
              parts_[part].groups.table().VisitPartition(
                  partition, bits, [&](uint32_t hash, uint32_t id) { members.push_back({hash, part, id}); });
            }
            Match(members);
            Combine(members, scratch_.Get(lane.index(), run_).arena);
          }};
}

void GroupMerge::Match(std::span<Member> members) {
  Buffer<uint32_t> leaders(run_.budget());
  leaders.resize(std::bit_ceil(2 * members.size()), kNoRow);
  for (uint32_t i = 0; i < members.size(); ++i) {
    if (i + 32 < members.size()) {
      __builtin_prefetch(&KeyOf(members[i + 32]));
      __builtin_prefetch(&MorselOf(members[i + 32]));
      PrefetchText(KeyOf(members[i + 16]));
    }
    Member& member = members[i];
    member.leader = member.earliest = i;
    for (size_t place = member.hash;; ++place) {
      uint32_t& leader = leaders[place & (leaders.size() - 1)];
      if (leader == kNoRow) {
        leader = i;
        break;
      }
      if (Member& other = members[leader]; other.hash == member.hash && KeyOf(other) == KeyOf(member)) {
        member.leader = leader;
        if (MorselOf(member) < MorselOf(members[other.earliest])) other.earliest = i;
        break;
      }
    }
  }
}

// Members come part by part, so those that one part gives up can be combined in a call for each other part.
void GroupMerge::Combine(std::span<const Member> members, Arena& arena) {
  std::vector<std::vector<uint32_t>> into(parts_.size());
  std::vector<std::vector<uint32_t>> from(parts_.size());
  for (size_t i = 0; i < members.size(); ++i) {
    const Member& member = members[i];
    if (const Member& earliest = members[members[member.leader].earliest]; &earliest != &member) {
      into[earliest.part].push_back(earliest.id);
      from[earliest.part].push_back(member.id);
      MorselOf(member) = kNoRow;
    }
    if (i + 1 < members.size() && members[i + 1].part == member.part) continue;
    for (size_t part = 0; part < parts_.size(); ++part) {
      parts_[part].groups.Combine(into[part], parts_[member.part].groups, from[part], arena);
      into[part].clear();
      from[part].clear();
    }
  }
}

}  // namespace trident
