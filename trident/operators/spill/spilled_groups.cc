#include "trident/operators/spill/spilled_groups.h"

#include <algorithm>
#include <numeric>

namespace trident {
namespace {

// About what a new group takes in a table, with its place in the order.
constexpr size_t kGroupBytes = 64;

Buffer<uint32_t> InOrder(const Groups& groups, Run& run) {
  Buffer<uint32_t> ids(run.budget());
  ids.resize(groups.size());
  std::iota(ids.begin(), ids.end(), 0);
  return ids;
}

}  // namespace

SpilledGroups::Part::Part(std::span<const Type> types, Run& run)
    : arrivals(run.budget()),
      keys(run.budget(), run.options().collide_hashes),
      ids(run.budget()),
      picked(types, run.budget()) {}

SpilledGroups::SpilledGroups(Run& run, std::span<const Type> in, const Grouping& grouping, Combining combining,
                             bool save)
    : run_(run),
      in_(in),
      numbered_(Arrivals::TypesWith(in, in.size())),
      grouping_(grouping),
      keys_(grouping.key_types.size()),
      combining_(combining),
      save_(save),
      results_(run, Arrivals::TypesWith(GroupReader::ResultTypes(grouping, save), 0), SortedRuns::ByArrival(1)),
      partitioner_(results_.file(), keys_),
      parts_(run) {}

// Aggregators charge the run's budget, as all other steps do, so both measures here may be too high. Neither is too
// low.
void SpilledGroups::Folded(size_t rows, size_t used_before) {
  folded_.fetch_add(rows, std::memory_order_relaxed);
  const size_t used = run_.budget().used();
  if (used <= used_before) return;
  if (used_before < used_at_start_) used_at_start_ = used_before;
  const size_t own = std::min(growth_ += used - used_before, used - std::min<size_t>(used, used_at_start_));
  if (3 * own <= 2 * FreeMemory(run_)) return;
  row_bytes_ = own / std::max<size_t>(folded_, 1);
  full_ = true;
}

void SpilledGroups::SetAside(const Chunk& rows, Lane& lane, Groups& residents) {
  Part& part = parts_.Get(lane.index(), in_, run_);
  Chunk aside = rows;
  if (combining_ == Combining::kNever) {
    part.ids.resize(rows.rows);
    residents.table().Find(rows.Fields(0, keys_), part.keys, part.ids.data());
    const auto pick = [&](bool found) {
      part.picked.ids.clear();
      for (uint32_t row = 0; row < rows.rows; ++row) {
        if ((part.ids[row] != kNoRow) == found) part.picked.ids.push_back(row);
      }
      return part.picked.From(rows);
    };
    if (const Chunk known = pick(true); known.rows != 0) residents.Add(known);
    aside = pick(false);
  }
  if (aside.rows == 0) return;
  part.arrivals.Add(lane.morsel(), aside.rows);
  partitioner_.Add(part.arrivals.Into(aside, in_.size()));
  spilled_ = true;
}

Work SpilledGroups::Finish(size_t round, const std::vector<LaneGroups>& residents) {
  if (round == 0) {
    partitions_ = partitioner_.Finish();
    for (const LaneGroups& some : residents) indexed_.push_back({some, Buffer<uint64_t>(run_.budget())});
    return {Progress::kMore, indexed_.size(), [this](size_t i, Lane& /*lane*/) { Index(indexed_[i]); }};
  }
  if (round == 1)
    return ShareOut(run_, partitions_.size(), [this](size_t i, size_t room) { Group(partitions_[i], room); });
  indexed_.clear();
  return {};
}

void SpilledGroups::Index(Indexed& indexed) {
  const Groups& groups = indexed.residents.groups;
  if (combining_ == Combining::kNever) {
    return WriteResults(groups, InOrder(groups, run_), [](uint32_t id) { return Arrivals::Early(0, id); });
  }
  Columns keys(grouping_.key_types, run_.budget());
  std::vector<uint32_t> ids;
  indexed.by_hash.reserve(groups.size());
  for (size_t first = 0; first < groups.size(); first += ids.size()) {
    run_.CheckStop();
    ids.resize(std::min(run_.options().chunk_rows, groups.size() - first));
    std::iota(ids.begin(), ids.end(), first);
    keys.Clear();
    DecodeKeys(groups.table().keys(), ids, keys_, keys);
    const Chunk rows{keys.view(), ids.size()};
    for (size_t row = 0; row < ids.size(); ++row)
      indexed.by_hash.push_back(uint64_t{HashOfKeys(rows, keys_, row)} << 32 | ids[row]);
  }
  std::ranges::sort(indexed.by_hash);
}

void SpilledGroups::Group(Partition& partition, size_t room) {
  const size_t count = partition.rows.rows();
  if (const size_t need = std::max(count * row_bytes_, count * kGroupBytes + partition.rows.weight());
      need > room && partition.divisible()) {
    for (Partition& piece : Divide(results_.file(), partition, numbered_, keys_, need / room)) Group(piece, room);
    return;
  }
  Groups groups(grouping_, run_);
  Buffer<int64_t> firsts(run_.budget());
  const auto arrive = [&](const uint32_t* ids, size_t rows, const auto& arrival_of) {
    firsts.resize(groups.size(), INT64_MAX);
    for (size_t row = 0; row < rows; ++row) firsts[ids[row]] = std::min(firsts[ids[row]], arrival_of(row));
  };
  std::vector<uint32_t> from;
  for (const auto& [residents, by_hash] : indexed_) {
    const auto start = [&by_hash](uint64_t hash) {
      return std::ranges::lower_bound(by_hash, hash, {}, [](uint64_t entry) { return entry >> 32; });
    };
    const uint64_t* const end = start(partition.first + (uint64_t{1} << partition.bits));
    for (const uint64_t* next = start(partition.first); next != end; next += from.size()) {
      from.assign(next, next + std::min<size_t>(end - next, run_.options().chunk_rows));
      arrive(groups.Absorb(residents.groups, from), from.size(), [&, morsels = residents.first_morsels](size_t row) {
        return Arrivals::Early(morsels.empty() ? 0 : morsels[from[row]], from[row]);
      });
    }
  }
  SpoolReader reader(partition.rows, numbered_);
  for (Chunk rows; (rows = reader.Next()).rows != 0;) {
    arrive(groups.Add(rows), rows.rows, [arrivals = rows[in_.size()].ints()](size_t row) { return arrivals[row]; });
  }
  partition.rows.Release();
  const Buffer<uint32_t> order = InOrder(groups, run_);
  std::ranges::sort(order, {}, [&](uint32_t id) { return firsts[id]; });
  WriteResults(groups, order, [&](uint32_t id) { return firsts[id]; });
}

void SpilledGroups::WriteResults(const Groups& groups, std::span<const uint32_t> order, const Arrival& first_of) {
  GroupReader reader(grouping_, run_, save_);
  Spool run(results_.file());
  std::vector<int64_t> firsts;
  std::vector<Column> columns;
  const size_t step = reader.one_row_each() ? run_.options().chunk_rows : 1;
  for (size_t first = 0; first < order.size(); first += step) {
    const std::span ids = order.subspan(first, std::min(step, order.size() - first));
    const Chunk rows = reader.Read(groups, ids);
    firsts.resize(rows.rows);
    for (size_t row = 0; row < rows.rows; ++row) firsts[row] = first_of(ids[std::min(row, ids.size() - 1)]);
    columns = Concat<Column>({{Type::kInt, firsts.data()}}, rows.columns);
    for (size_t row = 0; row < rows.rows; ++row) run.Append({columns, rows.rows}, row);
  }
  results_.Add(std::move(run));
}

}  // namespace trident
