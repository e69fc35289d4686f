#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <numeric>

#include "trident/data/key_table.h"
#include "trident/functions/constant.h"
#include "trident/operators/collect.h"
#include "trident/operators/operators.h"
#include "trident/spill/spilled_join.h"
#include "trident/text/message.h"

namespace trident {
namespace {

// The other stream's rows, by key. As a source it gives those that no row has matched.
class JoinTable final : public Sink, public Source {
 public:
  JoinTable(Run& run, std::span<const Type> in, size_t keys, bool marks)
      : run_(run),
        in_(in),
        arity_(keys),
        marks_(marks),
        collected_(run, in),
        keys_(run.budget(), run.options().collide_hashes),
        table_(run.budget()),
        ids_(run.budget()),
        starts_(run.budget()),
        by_key_(run.budget()),
        matched_(run.budget()),
        lanes_(run) {}

  void Consume(const Chunk& in, Lane& lane) override { collected_.Append(in, lane); }

  Work Finish(size_t round, Lane& /*lane*/) override {
    if (round == 0) return collected_.Join();
    rows_ = collected_.all();
    ids_.resize(rows_.rows);
    ForEachSlice(run_, rows_.Fields(0, arity_), [&](const Chunk& keys, size_t first) {
      table_.Insert(keys, keys_, &ids_[first]);
      // Keys that have all differed so far are likely to go on so, and growing the table step by step costs as much
      // as filling it.
      if (first == 8 * run_.options().chunk_rows && table_.size() == first + keys.rows) table_.Reserve(rows_.rows);
    });
    table_.Seal();
    if (marks_) matched_.resize(table_.size() + 1, false);
    if (!unique()) ListByKey();
    return {};
  }

  Collector& collected() { return collected_; }
  std::span<const Type> types() const { return in_; }
  const KeyTable& table() const { return table_; }
  Chunk payload() const { return rows_.Fields(arity_); }
  // If so, a key's number is its row's.
  bool unique() const { return table_.size() == rows_.rows; }
  // Each key's rows, or none for kNoRow. A loop of its own lets the cache misses overlap.
  void FindRows(std::span<const uint32_t> ids, std::span<const uint32_t>* rows) const {
    for (const uint32_t found : ids) {
      const size_t id = std::min<size_t>(found, table_.size());
      *rows = {&by_key_[starts_[id]], starts_[id + 1] - starts_[id]};
      __builtin_prefetch(rows++->data());
    }
  }

  void Mark(std::span<const uint32_t> ids) {
    if (!marks_) return;
    for (const uint32_t id : ids) {
      // Writing only once keeps the lanes from taking the cache line from each other.
      const std::atomic_ref mark(matched_[std::min<size_t>(id, table_.size())]);
      if (!mark.load(std::memory_order_relaxed)) mark.store(true, std::memory_order_relaxed);
    }
  }

  size_t CountMorsels() override { return CountMorselsOf(rows_.rows, run_.options().morsel_rows); }

  Chunk Read(size_t morsel, Lane& lane) override {
    Picked& own = lanes_.Get(lane.index(), in_.subspan(arity_), run_.budget());
    own.ids.clear();
    const size_t first = morsel * run_.options().morsel_rows;
    for (size_t row = first; row < std::min(first + run_.options().morsel_rows, rows_.rows); ++row) {
      if (!matched_[ids_[row]]) own.ids.push_back(row);
    }
    return own.From(payload());
  }

  void Reset() override {
    collected_.Reset();
    table_.Clear();
    starts_.clear();
    matched_.clear();
  }

 private:
  // A counting sort, filled from the back so that each key's rows keep their order. One more key has no rows.
  void ListByKey() {
    starts_.resize(table_.size() + 2, 0);
    for (const uint32_t id : ids_) ++starts_[id];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    by_key_.resize(rows_.rows);
    for (size_t row = rows_.rows; row-- > 0;) {
      if (row >= 64) {
        __builtin_prefetch(&starts_[ids_[row - 64]]);
        __builtin_prefetch(&by_key_[starts_[ids_[row - 32]] - 1]);
      }
      by_key_[--starts_[ids_[row]]] = row;
    }
  }

  Run& run_;
  std::span<const Type> in_;
  const size_t arity_;
  const bool marks_;
  Collector collected_;
  Chunk rows_;
  Keys keys_;
  KeyTable table_;
  Buffer<uint32_t> ids_;  // Each row's key.
  Buffer<uint32_t> starts_;
  Buffer<uint32_t> by_key_;
  Buffer<bool> matched_;  // For each key, and last for kNoRow.
  PerLane<Picked> lanes_;
};

class Probe final : public Kernel {
 public:
  Probe(Run& run, size_t slot, bool keeps_unmatched)
      : other_(static_cast<JoinTable&>(run.sink(slot))),
        keeps_unmatched_(keeps_unmatched),
        keys_(run.budget(), run.options().collide_hashes),
        ids_(run.budget()),
        rows_(run.budget()),
        matches_(run.budget()) {}

  Progress Process(const Chunk& in, Output& out) override {
    if (other_.collected().spilled()) return Progress::kDone;
    if (row_ == 0 && done_in_row_ == 0) {
      ids_.resize(in.rows);
      other_.table().Find(in, keys_, ids_.data());
      other_.Mark(ids_);
      if (!other_.unique()) {
        rows_.resize(in.rows);
        other_.FindRows(ids_, rows_.data());
      }
    }
    matches_.clear();
    if (other_.unique()) {
      MatchOnce(out.origins());
    } else {
      MatchMany(out);
    }
    const Chunk payload = other_.payload();
    for (size_t field = 0; field < out.width(); ++field) {
      if (keeps_unmatched_) {
        out[field].GatherOrNull(payload[field], matches_);
      } else {
        out[field].Gather(payload[field], matches_);
      }
    }
    if (row_ < in.rows) return Progress::kMore;
    row_ = 0;
    return Progress::kDone;
  }

 private:
  void MatchOnce(Buffer<uint32_t>& origins) {
    uint32_t* const origin = origins.Extend(ids_.size());
    uint32_t* const match = matches_.Extend(ids_.size());
    size_t count = 0;
    for (uint32_t row = 0; row < ids_.size(); ++row) {
      origin[count] = row;
      match[count] = ids_[row];
      count += static_cast<size_t>(keeps_unmatched_ || ids_[row] != kNoRow);
    }
    origins.resize(count);
    matches_.resize(count);
    row_ = ids_.size();
  }

  void MatchMany(Output& out) {
    // A key's first rows are copied as one block whatever their number, which would be a mispredicted branch.
    constexpr size_t kBlock = 8;
    static constexpr std::array<uint32_t, kBlock> kUnmatched = {kNoRow};
    matches_.reserve(kBlock);
    out.origins().reserve(kBlock);
    for (; row_ < ids_.size() && out.room() != 0; ++row_) {
      const std::span<const uint32_t> all =
          keeps_unmatched_ && rows_[row_].empty() ? std::span(kUnmatched).first(1) : rows_[row_];
      const std::span<const uint32_t> rest = all.subspan(done_in_row_);
      const size_t count = std::min(rest.size(), out.room());
      uint32_t* const match = matches_.Extend(count);
      uint32_t* const origin = out.origins().Extend(count);
      size_t copied = 0;
      do {
        std::memcpy(match + copied, rest.data() + copied, kBlock * sizeof *match);
        std::fill_n(origin + copied, kBlock, row_);
        copied += kBlock;
      } while (copied < count);
      done_in_row_ = count < rest.size() ? done_in_row_ + count : 0;
      if (done_in_row_ != 0) return;
    }
  }

  JoinTable& other_;
  const bool keeps_unmatched_;
  Keys keys_;
  Buffer<uint32_t> ids_;
  Buffer<std::span<const uint32_t>> rows_;
  Buffer<uint32_t> matches_;
  size_t row_ = 0;
  size_t done_in_row_ = 0;
};

Fields JoinedNames(const Fields& natural, const Fields& out) {
  if (!out.empty() && out.size() != natural.size()) {
    throw Error(Cat("`out` has ", Counted(out.size(), "name"), " for the fields ", Listed(natural)));
  }
  if (!out.empty()) return out;
  for (const std::string& name : natural) {
    if (std::ranges::count(natural, name) > 1) {
      throw Error(
          Cat("both streams have a field ", Quote(name), "; give `out` a new name for each of ", Listed(natural)));
    }
  }
  return natural;
}

}  // namespace

Flow AddJoin(Graph& graph, Flow left, const Flow& right, Names keys, const JoinOptions& options) {
  const Names other_keys = options.other_keys.empty() ? keys : options.other_keys;
  if (other_keys.size() != keys.size()) {
    throw Error(Cat("the keys ", Listed(keys), " and ", Listed(other_keys), " differ in number"));
  }
  const bool keeps_left = options.type == JoinType::kLeft || options.type == JoinType::kFull;
  const bool keeps_right = options.type == JoinType::kRight || options.type == JoinType::kFull;
  const ColumnIds right_keys = right.Only(other_keys).ids;
  const Flow right_rest = right.Without(other_keys);
  const Fields left_names = Concat(left.Only(keys).names, left.Without(keys).names);
  const Fields names = JoinedNames(Concat(left_names, right_rest.names), options.out);

  // The other stream's keys are shown only in rows that nothing matched.
  const ColumnIds payload = keeps_right ? Concat(right_rest.ids, right_keys) : right_rest.ids;
  const ColumnIds passed = graph.NewColumns(graph.TypesOf(payload));
  const auto passed_rest = std::span(passed).first(right_rest.ids.size());
  const size_t slot = graph.AddOperator([arity = keys.size(), keeps_right](Run& run, std::span<const Type> in) {
    return std::make_unique<JoinTable>(run, in, arity, keeps_right);
  });
  const NodeId build = graph.Add({.role = Role::kSink,
                                  .label = "build the join's table by " + Listed(other_keys),
                                  .inputs = {{right.node, right_keys, payload}},
                                  .passed = passed,
                                  .slot = slot});
  // Rows that come from the same source as the table's would arrive before it is whole.
  if (graph.WaitsFor(build, left.node)) left = AddBuffer(graph, left);
  graph.RunAfter(left.node, build);

  constexpr std::array<std::string_view, 4> kKinds = {"inner", "left", "right", "full"};
  const auto make = [slot, keeps_left](Lane& lane) { return std::make_unique<Probe>(lane.run(), slot, keeps_left); };
  const NodeId probe = graph.Add({.label = Cat(kKinds[static_cast<size_t>(options.type)], " join on ", Listed(keys)),
                                  .inputs = {{left.node, left.Find(keys)}},
                                  .passed = passed,
                                  .function = {.shape = Shape::kMany, .make = make},
                                  .after = {build}});
  std::vector<Flow> flows = {Flow().With(probe, names, Concat(left.Find(left_names), passed_rest))};
  if (MaySpill(graph)) {
    SpilledJoin::Shape shape{graph.TypesOf(left.Find(keys)), keeps_left, keeps_right};
    for (size_t key = 0; key < keys.size() && keeps_right; ++key) {
      if (shape.key_types[key] != graph.TypeOf(right_keys[key])) shape.key_types[key] = Type::kAny;
    }
    const auto table = [slot](Run& run) {
      auto& found = static_cast<JoinTable&>(run.sink(slot));
      return SpilledJoin::Table{found.collected(), found.types()};
    };
    const Flow spilled = AddSpilledJoin(graph, left, keys, passed, shape, table);
    flows.push_back({spilled.node, names, Concat(spilled.ids, passed_rest)});
  }
  if (!keeps_right) return flows.size() == 1 ? flows[0] : AddMerge(graph, flows, names);

  const NodeId unmatched = graph.Add(
      {.role = Role::kSource, .label = "the join's unmatched rows", .passed = passed, .slot = slot, .after = {probe}});
  const std::vector<Type> absent = graph.TypesOf(left.Without(keys).ids);
  const NodeId filled = graph.AddKernel("fill with nulls", unmatched, {}, Constants(Row(absent.size()), absent));
  const ColumnIds unmatched_keys(passed.begin() + std::ssize(passed_rest), passed.end());
  flows.push_back({filled, names, Concat(Concat(unmatched_keys, graph.node(filled).made), passed_rest)});
  return AddMerge(graph, flows, names);
}

}  // namespace trident
