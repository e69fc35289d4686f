#include <algorithm>
#include <array>
#include <cstring>

#include "trident/functions/constant.h"
#include "trident/operators/join_table.h"
#include "trident/operators/operators.h"
#include "trident/operators/spill/spilled_join.h"
#include "trident/text/message.h"

namespace trident {
namespace {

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
      other_.Find(in, keys_, ids_.data());
      other_.Mark(ids_);
      if (!other_.unique()) {
        rows_.resize(in.rows);
        other_.FindRows(ids_, rows_.data());
        if (keeps_unmatched_) {
          for (auto& rows : rows_) rows = std::array{rows, std::span(kUnmatched).first(1)}[rows.empty() ? 1 : 0];
        }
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
  // A key's first rows are copied as one block whatever their number, which would be a mispredicted branch.
  static constexpr size_t kBlock = 8;
  static constexpr std::array<uint32_t, kBlock> kUnmatched = {kNoRow};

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
    const std::span<const uint32_t>* const rows = rows_.data();
    const size_t room = out.room();
    size_t end = row_;
    size_t total = 0;
    while (end < rows_.size() && total < room + done_in_row_) total += rows[end++].size();
    size_t left = std::min(total - done_in_row_, room);
    const size_t undone = total - done_in_row_ - left;
    matches_.reserve(kBlock);
    out.origins().reserve(kBlock);
    uint32_t* match = matches_.Extend(left);
    uint32_t* origin = out.origins().Extend(left);
    for (size_t row = row_, done = done_in_row_; row < end; ++row, done = 0) {
      const uint32_t* const from = rows[row].data() + done;
      const size_t count = std::min(rows[row].size() - done, left);
      size_t copied = 0;
      do {
        std::memcpy(match + copied, from + copied, kBlock * sizeof *match);
        std::fill_n(origin + copied, kBlock, row);
        copied += kBlock;
      } while (copied < count);
      match += count;
      origin += count;
      left -= count;
    }
    row_ = undone == 0 ? end : end - 1;
    done_in_row_ = undone == 0 ? 0 : rows[row_].size() - undone;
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
