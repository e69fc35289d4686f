#include <algorithm>
#include <numeric>

#include "trident/data/long_keys.h"
#include "trident/operators/collect.h"
#include "trident/operators/groups.h"
#include "trident/operators/operators.h"
#include "trident/spill/spilled_groups.h"
#include "trident/text/message.h"

namespace trident {
namespace {

// Each lane folds its own rows. If the order of combining is free, equal groups of different lanes are then merged by
// ranges of hashes, into the one that arrived first. Otherwise lanes hand their morsels to the first lane's groups in
// turn. Either way groups leave in the order of their first rows, at any number of threads.
class Aggregate final : public Sink, public Source {
 public:
  Aggregate(Run& run, std::span<const Type> in, const Grouping& grouping, Combining combining, bool save, bool spills)
      : run_(run), in_(in), grouping_(grouping), combining_(combining), save_(save) {
    if (spills) spill_ = NewSpill();
  }

  void Consume(const Chunk& in, Lane& lane) override {
    if (combining_ == Combining::kAnyOrder) {
      Part& part = PartOf(lane.index());
      if (full()) return spill_->SetAside(in, lane, part.groups);
      Measure(in.rows, [&] {
        part.groups.Add(in);
        part.first_morsels.resize(part.groups.size(), lane.morsel());
      });
    } else if (lane.has_turn()) {
      AddInTurn(in, lane);
    } else if (Part& part = PartOf(lane.index()); MayFoldAhead(part)) {
      part.groups.Add(in);
      part.folded += in.rows;
    } else {
      part.waiting.Append(in);
    }
  }

  void EndMorsel(Lane& lane) override {
    Part& part = PartOf(lane.index());
    const size_t folded = std::exchange(part.folded, 0);
    // Absorbing a group costs more than adding a row. Code that may run long is worth spreading all the same.
    if (2 * part.groups.size() > folded && !run_.program().traits.blocks) part.folds = false;
    Measure(folded, [&] { PartOf(0).groups.Absorb(part.groups); });
    part.groups.Clear();
    if (std::exchange(part.ahead, false)) --ahead_;
    ForEachSlice(run_, part.waiting.view(), [&](const Chunk& rows, size_t /*first*/) { AddInTurn(rows, lane); });
    part.waiting.Clear();
  }

  Work Finish(size_t round, Lane& /*lane*/) override {
    if (spilled()) return FinishSpilled(round);
    Part& first = PartOf(0);
    const bool ungrouped = grouping_.key_types.empty();
    if (ungrouped && (run_.stream_batch() == nullptr || !run_.stream_batch()->tick)) first.groups.Locate({});
    if (combining_ == Combining::kAnyOrder && parts_->spread()) {
      merged_ = parts_->all();
      if (!ungrouped) return Merge();
      for (Part* part : std::span(merged_).subspan(1)) first.groups.Absorb(part->groups);
      merged_.clear();
    }
    AddSegments(first, 0, first.groups.size(), 0);
    return {};
  }

  size_t CountMorsels() override { return spilled() ? spill_->results().CountMorsels() : segments_.size(); }
  bool HasMore() override { return spilled() && spill_->results().HasMore(); }

  Chunk Read(size_t morsel, Lane& lane) override {
    if (spilled()) return spill_->results().Read(morsel, lane);
    const Segment& segment = segments_[morsel];
    Part& own = PartOf(lane.index());
    own.ids.resize(segment.end - segment.first);
    uint32_t* next = own.ids.data();
    for (uint32_t id = segment.first; id < segment.end; ++id) {
      *next = id;
      next += merged_.empty() || segment.part->first_morsels[id] != kNoRow ? 1 : 0;
    }
    return own.reader.Read(segment.part->groups, {own.ids.data(), next});
  }

  void Reset() override {
    PartOf(0).groups.Clear();
    PartOf(0).first_morsels.clear();
    segments_.clear();
    if (full()) spill_ = NewSpill();
    setting_aside_ = false;
  }

 private:
  struct Part {
    Part(const Grouping& grouping, Run& run, std::span<const Type> in, bool save)
        : groups(grouping, run),
          first_morsels(run.budget()),
          waiting(in, run.budget()),
          reader(grouping, run, save),
          ids(run.budget()) {}

    Groups groups;
    Buffer<uint32_t> first_morsels;  // For each group; kNoRow once it is merged into another lane's.
    bool folds = true;               // Whether to fold a morsel before its turn.
    bool ahead = false;              // Whether it may have done so with this one.
    size_t folded = 0;
    Rows waiting;
    GroupReader reader;
    Buffer<uint32_t> ids;
  };

  struct Segment {
    Part* part;
    uint32_t first;
    uint32_t end;
    uint32_t morsel;
  };

  // A lane's group within one range of hashes.
  struct Member {
    uint32_t hash;
    uint32_t part;
    uint32_t id;
    uint32_t leader;    // The first member with the same key.
    uint32_t earliest;  // In a leader: the member with its key that arrived first.
  };

  Part& PartOf(size_t lane) { return parts_->Get(lane, grouping_, run_, in_, save_); }
  const Key& KeyOf(const Member& member) const { return merged_[member.part]->groups.table().keys()[member.id]; }
  uint32_t& MorselOf(const Member& member) const { return merged_[member.part]->first_morsels[member.id]; }

  std::unique_ptr<SpilledGroups> NewSpill() {
    return std::make_unique<SpilledGroups>(run_, in_, grouping_, combining_, save_);
  }
  bool full() const { return spill_ != nullptr && spill_->full(); }
  bool spilled() const { return spill_ != nullptr && spill_->spilled(); }
  void Measure(size_t rows, const auto& fold) { spill_ == nullptr ? fold() : spill_->Measure(rows, fold); }

  // What was folded ahead must be absorbed before any later row is set aside. So a lane is counted before it makes sure
  // that there is room, and rows are set aside only once none is.
  bool MayFoldAhead(Part& part) {
    if (combining_ != Combining::kInOrder || !part.folds || full()) return false;
    if (!std::exchange(part.ahead, true)) ++ahead_;
    return !full();
  }

  void AddInTurn(const Chunk& rows, Lane& lane) {
    Groups& all = PartOf(0).groups;
    setting_aside_ = setting_aside_ || (full() && ahead_ == 0);
    if (setting_aside_) return spill_->SetAside(rows, lane, all);
    Measure(rows.rows, [&] { all.Add(rows); });
  }

  Work FinishSpilled(size_t round) {
    std::vector<SpilledGroups::Residents> residents;
    for (Part* part : parts_->all()) residents.push_back({part->groups, part->first_morsels});
    Work work = spill_->Finish(round, residents);
    if (work.progress == Progress::kDone) parts_ = std::make_unique<PerLane<Part>>(run_);
    return work;
  }

  void AddSegments(Part& part, size_t first, size_t end, uint32_t morsel) {
    for (const size_t step = run_.options().morsel_rows; first < end; first += step) {
      segments_.push_back(
          {&part, static_cast<uint32_t>(first), static_cast<uint32_t>(std::min(first + step, end)), morsel});
    }
  }

  Work Merge() {
    size_t groups = 0;
    for (Part* part : merged_) {
      const Buffer<uint32_t>& morsels = part->first_morsels;
      for (const uint32_t* first = morsels.begin(); first != morsels.end();) {
        const uint32_t* end = std::upper_bound<const uint32_t*>(first, morsels.end(), *first);
        AddSegments(*part, first - morsels.begin(), end - morsels.begin(), *first);
        first = end;
      }
      groups += morsels.size();
    }
    std::ranges::sort(segments_, {}, [](const Segment& segment) { return std::pair(segment.morsel, segment.first); });
    const int bits = std::bit_width(2 * groups / run_.options().morsel_rows);
    return {Progress::kDone, size_t{1} << bits, [this, bits](size_t partition, Lane& lane) {
              Buffer<Member> members(run_.budget());
              for (uint32_t part = 0; part < merged_.size(); ++part) {
                merged_[part]->groups.table().VisitPartition(
                    partition, bits, [&](uint32_t hash, uint32_t id) { members.push_back({hash, part, id}); });
              }
              Match(members);
              Combine(members, PartOf(lane.index()).groups.arena());
            }};
  }

  void Match(std::span<Member> members) {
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
  void Combine(std::span<const Member> members, Arena& arena) {
    std::vector<std::vector<uint32_t>> into(merged_.size());
    std::vector<std::vector<uint32_t>> from(merged_.size());
    for (size_t i = 0; i < members.size(); ++i) {
      const Member& member = members[i];
      if (const Member& earliest = members[members[member.leader].earliest]; &earliest != &member) {
        into[earliest.part].push_back(earliest.id);
        from[earliest.part].push_back(member.id);
        MorselOf(member) = kNoRow;
      }
      if (i + 1 < members.size() && members[i + 1].part == member.part) continue;
      for (size_t part = 0; part < merged_.size(); ++part) {
        for (size_t each = 0; each < grouping_.members.size(); ++each) {
          Accumulator& later = merged_[member.part]->groups.accumulator(each);
          merged_[part]->groups.accumulator(each).Combine(into[part], later, from[part], arena);
        }
        into[part].clear();
        from[part].clear();
      }
    }
  }

  Run& run_;
  std::span<const Type> in_;
  const Grouping& grouping_;
  const Combining combining_;
  const bool save_;
  std::unique_ptr<PerLane<Part>> parts_ = std::make_unique<PerLane<Part>>(run_);
  std::vector<Part*> merged_;
  std::vector<Segment> segments_;

  std::unique_ptr<SpilledGroups> spill_;  // Null unless it may spill.
  std::atomic<size_t> ahead_ = 0;
  bool setting_aside_ = false;
};

std::string_view Method(Combining combining) {
  if (combining == Combining::kAnyOrder) return "two stages: partial on each thread, then merged";
  if (combining == Combining::kInOrder) return "two stages: partial for each morsel, then merged in order";
  return "one stage: rows in input order";
}

}  // namespace

Flow AddGrouping(Graph& graph, const Flow& keys, std::vector<BoundAggregation> aggregations, bool save) {
  Grouping grouping{graph.TypesOf(keys.ids)};
  ColumnIds args = keys.ids;
  Combining combining = Combining::kAnyOrder;
  std::string label = aggregations.empty() ? "distinct" : "aggregate";
  for (BoundAggregation& aggregation : aggregations) {
    label += Cat(grouping.members.empty() ? " " : ", ", aggregation.name);
    args = Concat(std::move(args), aggregation.in);
    combining = std::max(combining, aggregation.aggregator.combining);
    grouping.members.push_back({std::move(aggregation.aggregator), aggregation.in.size()});
  }
  label += Cat(keys.ids.empty() ? "" : " by " + Listed(keys.names), " (", Method(combining), ")");
  const bool spills = MaySpill(graph) && !keys.ids.empty();
  return graph.AddBreaker(
      {.label = label, .inputs = {{keys.node, std::move(args)}}, .in_order = combining != Combining::kAnyOrder},
      GroupReader::ResultTypes(grouping, save), [=](Run& run, std::span<const Type> in) {
        return std::make_unique<Aggregate>(run, in, grouping, combining, save, spills);
      });
}

Flow AddAggregate(Graph& graph, const Flow& flow, Names keys, const std::vector<Aggregation>& aggregations) {
  if (keys.empty() && aggregations.empty()) throw Error("there is nothing to group by or to aggregate");
  Flow grouped = flow.Only(keys);
  std::vector<BoundAggregation> bound;
  Fields out;
  for (const Aggregation& each : aggregations) {
    bound.push_back({Cat(each.aggregator.name, each.in.empty() ? "" : " " + Listed(each.in)), flow.Find(each.in),
                     graph.Bind(each.aggregator, flow, each.in, each.out)});
    out = Concat(std::move(out), each.out);
  }
  if (bound.size() == 1 && bound[0].aggregator.counts_distinct) {
    // Two groupings are spread over the threads, where one large set would be merged by a single thread.
    const Fields& in = aggregations[0].in;
    const Flow pairs = AddGrouping(graph, {flow.node, Concat(grouped.names, in), Concat(grouped.ids, bound[0].in)}, {});
    grouped.node = pairs.node;
    grouped.ids.assign(pairs.ids.begin(), pairs.ids.end() - 1);
    bound[0] = {"count " + Listed(in), {pairs.ids.back()}, graph.Bind(Count(), flow, in, out)};
  }
  const Flow results = AddGrouping(graph, grouped, std::move(bound));
  const std::span ids(results.ids);
  return Flow().With(results.node, keys, ids).With(results.node, out, ids.subspan(keys.size()));
}

}  // namespace trident
