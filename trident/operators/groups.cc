#include "trident/operators/groups.h"

#include <numeric>

#include "trident/data/rows.h"

namespace trident {
namespace {

std::vector<Type> TypesOf(const BoundAggregator& aggregator, bool save) {
  return save && aggregator.saving == Saving::kApart ? std::vector{Type::kAny} : aggregator.types;
}

}  // namespace

Groups::Groups(const Grouping& grouping, Run& run)
    : grouping_(grouping),
      run_(run),
      keys_(run.budget(), run.options().collide_hashes),
      table_(run.budget()),
      ids_(run.budget()),
      arena_(run.budget()) {
  for (const Grouping::Member& member : grouping.members) accumulators_.push_back(member.aggregator.make(run));
}

const uint32_t* Groups::Locate(const Chunk& keys) {
  if (!keys.columns.empty()) {
    ids_.resize(keys.rows);
    table_.Insert(keys, keys_, ids_.data());
  }
  Grow();
  return ids_.data();
}

const uint32_t* Groups::Locate(const KeyTable& keys, std::span<const uint32_t> from) {
  if (!grouping_.key_types.empty()) {
    ids_.resize(from.size());
    table_.Insert(keys, from, keys_, ids_.data());
  }
  Grow();
  return ids_.data();
}

void Groups::Grow() {
  const size_t size = grouping_.key_types.empty() ? 1 : table_.size();
  if (std::exchange(size_, size) == size) return;
  for (const auto& accumulator : accumulators_) accumulator->Resize(size);
}

void Groups::Fold(const Chunk& inputs, const uint32_t* ids) {
  for (size_t member = 0, field = 0; member < accumulators_.size(); ++member) {
    const size_t count = grouping_.members[member].inputs;
    accumulators_[member]->Add(inputs.Fields(field, count), ids, arena_);
    field += count;
  }
}

const uint32_t* Groups::Add(const Chunk& in) {
  const size_t keys = grouping_.key_types.size();
  const uint32_t* ids = Locate(in.Fields(0, keys));
  Fold(in.Fields(keys), ids);
  return ids;
}

void Groups::Absorb(Groups& later) {
  Buffer<uint32_t> from(run_.budget());
  for (size_t first = 0; first < later.size(); first += from.size()) {
    from.resize(std::min(run_.options().chunk_rows, later.size() - first));
    std::iota(from.begin(), from.end(), first);
    Absorb(later, from);
  }
}

const uint32_t* Groups::Absorb(Groups& later, std::span<const uint32_t> from) {
  const uint32_t* ids = Locate(later.table_, from);
  Combine({ids != nullptr ? ids : from.data(), from.size()}, later, from, arena_);
  return ids;
}

void Groups::Combine(std::span<const uint32_t> into, Groups& later, std::span<const uint32_t> from, Arena& arena) {
  for (size_t member = 0; member < accumulators_.size(); ++member) {
    accumulators_[member]->Combine(into, *later.accumulators_[member], from, arena);
  }
}

void Groups::Clear() {
  for (const auto& accumulator : accumulators_) accumulator->Resize(0);
  table_.Clear();
  arena_.Clear();
  size_ = 0;
}

std::vector<Type> GroupReader::ResultTypes(const Grouping& grouping, bool save) {
  std::vector<Type> types = grouping.key_types;
  for (const Grouping::Member& member : grouping.members) types = Concat(types, TypesOf(member.aggregator, save));
  return types;
}

GroupReader::GroupReader(const Grouping& grouping, Run& run, bool save)
    : grouping_(grouping),
      save_(save),
      run_(run),
      keys_(grouping.key_types, run.budget()),
      crossed_(ResultTypes(grouping, save), run.budget()),
      columns_(crossed_.width()) {
  for (const Grouping::Member& member : grouping.members) {
    results_.push_back(run.NewOutput(TypesOf(member.aggregator, save)));
    one_row_each_ &= member.aggregator.shape == Shape::kOneToOne;
  }
}

Chunk GroupReader::Read(const Groups& groups, std::span<const uint32_t> ids) {
  keys_.Clear();
  if (keys_.width() != 0) DecodeKeys(groups.table().keys(), ids, keys_.width(), keys_);
  bool lasting = keys_.arena().used() == 0;
  size_t field = 0;
  for (size_t key = 0; key < keys_.width(); ++key) columns_[field++] = keys_[key].view();
  for (size_t member = 0; member < results_.size(); ++member) {
    Output& out = *results_[member];
    out.Clear();
    if (save_) {
      groups.accumulator(member).Save(ids, out);
    } else {
      groups.accumulator(member).Finish(ids, out);
    }
    lasting &= out.arena().used() == 0;
    for (size_t made = 0; made < out.width(); ++made) columns_[field++] = out[made].view();
  }
  if (one_row_each_) return {columns_, ids.size(), lasting};
  const size_t rows = Cross(ids.size());
  return {crossed_.view(), rows, lasting};
}

size_t GroupReader::Cross(size_t groups) {
  // For the keys and then each aggregator so far: its row in each row of the product.
  std::vector<Buffer<uint32_t>> picks;
  picks.emplace_back(run_.budget()).resize(groups);
  std::iota(picks[0].begin(), picks[0].end(), 0);
  for (size_t member = 0; member < results_.size(); ++member) {
    std::vector<Buffer<uint32_t>> next;
    while (next.size() <= picks.size()) next.emplace_back(run_.budget());
    const bool one_each = grouping_.members[member].aggregator.shape == Shape::kOneToOne;
    const Buffer<uint32_t>& origins = results_[member]->origins();
    for (size_t row = 0; row < picks[0].size(); ++row) {
      const uint32_t group = picks[0][row];
      const auto emitted = std::ranges::equal_range(origins, group);
      const size_t first = one_each ? group : emitted.begin() - origins.begin();
      for (size_t own = first; own < first + (one_each ? 1 : emitted.size()); ++own) {
        for (size_t earlier = 0; earlier < picks.size(); ++earlier) next[earlier].push_back(picks[earlier][row]);
        next.back().push_back(own);
      }
    }
    picks = std::move(next);
  }
  CheckRowCount(picks[0].size());
  crossed_.Clear();
  size_t field = 0;
  for (size_t part = 0; part < picks.size(); ++part) {
    const size_t end = field + (part == 0 ? keys_.width() : results_[part - 1]->width());
    for (; field < end; ++field) crossed_[field].Gather(columns_[field], picks[part]);
  }
  return picks[0].size();
}

}  // namespace trident
