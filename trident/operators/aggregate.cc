#include <algorithm>
#include <chrono>

#include "trident/operators/collect.h"
#include "trident/operators/group_merge.h"
#include "trident/operators/groups.h"
#include "trident/operators/numbered_rows.h"
#include "trident/operators/operators.h"
#include "trident/operators/spill/spilled_groups.h"
#include "trident/text/message.h"

namespace trident {
namespace {

// If the order of combining is free, each lane folds its own rows, and equal groups are merged at the end. Otherwise
// lanes hand their morsels to the first lane's groups in turn, having done what they can while they wait. Either way
// groups leave in the order of their first rows, at any number of threads.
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
    } else if (Part& part = PartOf(lane.index()); !MayWorkAhead(part)) {
      part.waiting.Append(in);
    } else if (part.folds) {
      const auto start = Clock::now();
      part.groups.Add(in);
      part.folded += in.rows;
      part.folding += Clock::now() - start;
    } else {
      part.numbered->Append(in);
      // A step may make any number of rows of one morsel, and folding them takes memory only for their groups.
      part.folds = combining_ == Combining::kInOrder && part.numbered->size() > 16 * run_.options().morsel_rows;
    }
  }

  void EndMorsel(Lane& lane) override {
    Part& part = PartOf(lane.index());
    if (part.numbered != nullptr && part.numbered->size() != 0) {
      Measure(part.numbered->size(), [&] { part.numbered->MoveInto(PartOf(0).groups); });
      if (part.numbered->outgrown()) part.numbered = nullptr;
    }
    if (part.folded != 0) AbsorbFolded(part);
    if (std::exchange(part.ahead, false)) --ahead_;
    ForEachSlice(run_, part.waiting.view(), [&](const Chunk& rows, size_t /*first*/) { AddInTurn(rows, lane); });
    part.waiting.Clear();
  }

  Work Finish(size_t round, Lane& /*lane*/) override {
    if (spilled()) return FinishSpilled(round);
    if (merge_ != nullptr) return merge_->Round(round);
    Part& first = PartOf(0);
    const bool ungrouped = grouping_.key_types.empty();
    if (ungrouped && (run_.stream_batch() == nullptr || !run_.stream_batch()->tick)) first.groups.Locate({});
    if (parts_->spread()) {
      if (combining_ == Combining::kAnyOrder && !ungrouped) return StartMerge();
      for (Part* part : parts_->all()) {
        if (part != &first) first.groups.Absorb(part->groups);
        part->numbered = nullptr;
      }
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
      next += merge_ == nullptr || segment.part->first_morsels[id] != kNoRow ? 1 : 0;
    }
    return own.reader.Read(segment.part->groups, {own.ids.data(), next});
  }

  void Reset() override {
    PartOf(0).groups.Clear();
    PartOf(0).first_morsels.clear();
    segments_.clear();
    merge_ = nullptr;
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

    // Before its turn a lane folds its rows, or else numbers them, or else only keeps them.
    bool chosen = false;  // Whether these have been set.
    bool folds = false;
    std::unique_ptr<NumberedRows> numbered;
    Rows waiting;
    bool ahead = false;  // Whether it may have done more than keep them, in this morsel.
    size_t folded = 0;
    Clock::duration folding{};

    GroupReader reader;
    Buffer<uint32_t> ids;
  };

  struct Segment {
    Part* part;
    uint32_t first;
    uint32_t end;
    uint32_t morsel;
  };

  Part& PartOf(size_t lane) { return parts_->Get(lane, grouping_, run_, in_, save_); }

  std::vector<LaneGroups> AllGroups() const {
    std::vector<LaneGroups> all;
    for (Part* part : parts_->all()) all.push_back({part->groups, part->first_morsels});
    return all;
  }

  std::unique_ptr<SpilledGroups> NewSpill() {
    return std::make_unique<SpilledGroups>(run_, in_, grouping_, combining_, save_);
  }
  bool full() const { return spill_ != nullptr && spill_->full(); }
  bool spilled() const { return spill_ != nullptr && spill_->spilled(); }
  void Measure(size_t rows, const auto& fold) { spill_ == nullptr ? fold() : spill_->Measure(rows, fold); }

  // Rows that were worked on ahead must be in before any later row is set aside. So a lane is counted before it makes
  // sure that there is room, and rows are set aside only once none is.
  bool MayWorkAhead(Part& part) {
    if (!std::exchange(part.chosen, true)) ChooseWork(part, combining_ == Combining::kInOrder);
    if ((!part.folds && part.numbered == nullptr) || full()) return false;
    if (!std::exchange(part.ahead, true)) ++ahead_;
    return !full();
  }

  void ChooseWork(Part& part, bool folds) {
    const size_t keys = grouping_.key_types.size();
    part.folds = folds || (keys == 0 && combining_ == Combining::kInOrder);
    if (!part.folds && keys != 0 && part.numbered == nullptr)
      part.numbered = std::make_unique<NumberedRows>(run_, in_, keys);
  }

  void AbsorbFolded(Part& part) {
    constexpr std::chrono::nanoseconds kSlowRow(100);
    const size_t rows = std::exchange(part.folded, 0);
    const bool slow = std::exchange(part.folding, {}) / rows > kSlowRow && run_.program().traits.blocks;
    // Making a group and absorbing it cost as much as many rows. Slow code is worth spreading all the same.
    if (8 * part.groups.size() > rows && !slow) ChooseWork(part, false);
    Measure(rows, [&] { PartOf(0).groups.Absorb(part.groups); });
    part.groups.Clear();
  }

  void AddInTurn(const Chunk& rows, Lane& lane) {
    Groups& all = PartOf(0).groups;
    setting_aside_ = setting_aside_ || (full() && ahead_ == 0);
    if (setting_aside_) return spill_->SetAside(rows, lane, all);
    Measure(rows.rows, [&] { all.Add(rows); });
  }

  Work FinishSpilled(size_t round) {
    Work work = spill_->Finish(round, AllGroups());
    if (work.progress == Progress::kDone) parts_ = std::make_unique<PerLane<Part>>(run_);
    return work;
  }

  void AddSegments(Part& part, size_t first, size_t end, uint32_t morsel) {
    for (const size_t step = run_.options().morsel_rows; first < end; first += step) {
      segments_.push_back(
          {&part, static_cast<uint32_t>(first), static_cast<uint32_t>(std::min(first + step, end)), morsel});
    }
  }

  Work StartMerge() {
    for (Part* part : parts_->all()) {
      const Buffer<uint32_t>& morsels = part->first_morsels;
      for (const uint32_t* first = morsels.begin(); first != morsels.end();) {
        const uint32_t* end = std::upper_bound<const uint32_t*>(first, morsels.end(), *first);
        AddSegments(*part, first - morsels.begin(), end - morsels.begin(), *first);
        first = end;
      }
    }
    std::ranges::sort(segments_, {}, [](const Segment& segment) { return std::pair(segment.morsel, segment.first); });
    merge_ = std::make_unique<GroupMerge>(run_, AllGroups());
    return merge_->Round(0);
  }

  Run& run_;
  std::span<const Type> in_;
  const Grouping& grouping_;
  const Combining combining_;
  const bool save_;
  std::unique_ptr<PerLane<Part>> parts_ = std::make_unique<PerLane<Part>>(run_);
  std::unique_ptr<GroupMerge> merge_;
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
