#include "trident/operators/spill/spilled_join.h"

#include "trident/data/key_table.h"
#include "trident/operators/collect.h"

namespace trident {
namespace {

// About what a row takes in a table, beside its values.
constexpr size_t kEntryBytes = 64;
// A result starts with the arrivals of its two rows.
constexpr size_t kArrivals = 2;

std::vector<Type> ResultTypes(std::span<const Type> left, std::span<const Type> right, std::span<const Type> keys) {
  return Concat(Concat(Concat(std::vector(kArrivals, Type::kInt), keys), left.subspan(keys.size())),
                right.subspan(keys.size()));
}

}  // namespace

// Gathers joined rows, and hands them on whenever they fill their room.
class SpilledJoin::Results {
 public:
  Results(SpilledJoin& join, size_t room)
      : join_(join), room_(room), columns_(join.results_.types(), join.run_.budget()) {}

  // One of the rows may be kNoRow. Its arrival is then null, which comes last.
  void Add(const Chunk& left, uint32_t left_row, const Chunk& right, uint32_t right_row) {
    size_t field = 0;
    const auto add = [&](const Chunk& side, uint32_t row, size_t first, size_t end) {
      for (; first < end; ++first)
        columns_[field++].Add(row == kNoRow ? ValueView() : columns_.arena().Copy(side[first][row]));
    };
    const size_t left_end = join_.left_.types.size() - 1;
    const size_t right_end = join_.right_.types.size() - 1;
    add(left, left_row, left_end, left_end + 1);
    add(right, right_row, right_end, right_end + 1);
    add(left_row != kNoRow ? left : right, left_row != kNoRow ? left_row : right_row, 0, join_.keys_);
    add(left, left_row, join_.keys_, left_end);
    add(right, right_row, join_.keys_, right_end);
    if (++rows_ * field * sizeof(ValueView) + columns_.arena().used() > room_) Flush();
  }

  void Flush() {
    join_.results_.Add({columns_.view(), std::exchange(rows_, 0)});
    columns_.Clear();
  }

 private:
  SpilledJoin& join_;
  const size_t room_;
  Columns columns_;
  size_t rows_ = 0;
};

SpilledJoin::SpilledJoin(Run& run, std::span<const Type> left, std::span<const Type> right, const Shape& shape)
    : run_(run),
      shape_(shape),
      keys_(shape.key_types.size()),
      results_(run, ResultTypes(left, right, shape.key_types), SortedRuns::ByArrival(kArrivals)),
      left_(results_.file(), left, keys_),
      right_(results_.file(), right, keys_) {}

Work SpilledJoin::Join() {
  left_.partitions = left_.partitioner.Finish();
  right_.partitions = right_.partitioner.Finish();
  return ShareOut(run_, left_.partitions.size(),
                  [this](size_t i, size_t room) { Join(left_.partitions[i], right_.partitions[i], room); });
}

void SpilledJoin::Join(Partition& left, Partition& right, size_t room) {
  const size_t need = right.rows.weight() + right.rows.rows() * kEntryBytes;
  if (need > room && right.divisible() && left.rows.rows() != 0) {
    std::vector<Partition> lefts = Divide(results_.file(), left, left_.types, keys_, need / room);
    std::vector<Partition> rights = Divide(results_.file(), right, right_.types, keys_, need / room);
    for (size_t i = 0; i < lefts.size(); ++i) Join(lefts[i], rights[i], room);
    return;
  }
  Results results(*this, room / 2);
  std::vector<bool> matched(left.rows.rows());
  SpoolReader reader(right.rows, right_.types);
  size_t unread = right.rows.rows();
  do {
    Rows some(right_.types, run_.budget());
    for (size_t taken = 0; unread != 0 && taken < room;) {
      const Chunk rows = reader.Next();
      some.Append(rows);
      unread -= rows.rows;
      taken += right.rows.block_weight() + rows.rows * kEntryBytes;
    }
    Match(left.rows, some.view(true), unread == 0, matched, results);
  } while (unread != 0);
  results.Flush();
  left.rows.Release();
  right.rows.Release();
}

void SpilledJoin::Match(const Spool& left, const Chunk& right, bool last, std::vector<bool>& matched,
                        Results& results) {
  Keys keys(run_.budget(), run_.options().collide_hashes);
  KeyTable table(run_.budget());
  // Each key's first row, and each row's next with the same key.
  Buffer<uint32_t> heads(run_.budget());
  Buffer<uint32_t> next(run_.budget());
  next.resize(right.rows);
  ForEachSlice(run_, right.Fields(0, keys_),
               [&](const Chunk& rows, size_t first) { table.Insert(rows, keys, &next[first]); });
  table.Seal();
  heads.resize(table.size(), kNoRow);
  for (size_t row = right.rows; row-- > 0;) next[row] = std::exchange(heads[next[row]], row);

  std::vector<bool> met(table.size());
  Buffer<uint32_t> ids(run_.budget());
  SpoolReader reader(left, left_.types);
  size_t first = 0;
  for (Chunk rows; (rows = reader.Next()).rows != 0; first += rows.rows) {
    ids.resize(rows.rows);
    table.Find(rows.Fields(0, keys_), keys, ids.data());
    for (uint32_t row = 0; row < rows.rows; ++row) {
      if (ids[row] != kNoRow) {
        matched[first + row] = met[ids[row]] = true;
        for (uint32_t other = heads[ids[row]]; other != kNoRow; other = next[other])
          results.Add(rows, row, right, other);
      } else if (last && shape_.keeps_left && !matched[first + row]) {
        results.Add(rows, row, right, kNoRow);
      }
    }
  }
  for (size_t id = 0; shape_.keeps_right && id < table.size(); ++id) {
    for (uint32_t other = heads[id]; other != kNoRow && !met[id]; other = next[other])
      results.Add({}, kNoRow, right, other);
  }
}

}  // namespace trident
