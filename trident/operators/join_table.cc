#include "trident/operators/join_table.h"

#include <algorithm>
#include <array>
#include <atomic>

namespace trident {

JoinTable::JoinTable(Run& run, std::span<const Type> in, size_t keys, bool marks)
    : run_(run),
      in_(in),
      arity_(keys),
      marks_(marks),
      collected_(run, in),
      table_(run.budget()),
      ids_(run.budget()),
      starts_(run.budget()),
      by_key_(run.budget()),
      matched_(run.budget()),
      scratch_(run),
      unmatched_(run) {}

void JoinTable::ForEachChunk(size_t first, size_t end, Lane& lane, const auto& use) {
  Scratch& own = scratch_.Get(lane.index(), run_);
  for (const size_t step = run_.options().chunk_rows; first < end; first += step) {
    run_.CheckStop();
    use(own.slicer(rows_.Fields(0, arity_), first, std::min(step, end - first)), own.keys, &ids_[first]);
  }
}

Work JoinTable::Finish(size_t /*round*/, Lane& lane) {
  if (!collected_.joined()) return collected_.JoinSome();
  if (numbered_ == 0) {
    rows_ = collected_.all();
    ids_.resize(rows_.rows);
  }
  if (Work work = NumberKeys(lane); work.progress != Progress::kDone) return work;
  table_.Seal();
  if (marks_) matched_.resize(CountIds() + 1, false);
  if (unique()) return {};

  starts_.resize(CountIds() + 2);
  starts_[CountIds()] = starts_.back() = rows_.rows;
  by_key_.resize(rows_.rows);
  // Each task reads all of the ids, so more would gain little.
  const size_t tasks = std::min({rows_.rows / run_.options().morsel_rows / 4 + 1, run_.options().threads, size_t{8}});
  return {Progress::kDone, tasks, [this, tasks](size_t task, Lane& /*lane*/) {
            ListRows(task * CountIds() / tasks, (task + 1) * CountIds() / tasks);
          }};
}

// It goes by waves of rows. While most keys are known, all lanes look for a wave's, and this one adds only the rest.
Work JoinTable::NumberKeys(Lane& lane) {
  const EngineOptions& options = run_.options();
  const size_t wave = 8 * options.threads * options.morsel_rows;
  while (numbered_ < rows_.rows) {
    const size_t first = numbered_;
    const size_t known = table_.size();
    numbered_ = std::min(first + (first == 0 ? options.morsel_rows : wave), rows_.rows);
    ForEachChunk(first, numbered_, lane, [&](const Chunk& keys, Keys& scratch, uint32_t* ids) {
      first < searched_ ? table_.InsertMissing(keys, scratch, ids) : table_.Insert(keys, scratch, ids);
    });
    if (numbered_ == rows_.rows) break;
    // Keys that have all differed so far are likely to go on so, and growing the table step by step costs as much as
    // filling it.
    if (first == 0 && table_.size() == numbered_) table_.Reserve(rows_.rows);
    if (first == 0 && table_.size() != numbered_ && NumberByValue()) break;
    if (options.threads == 1 || 2 * (table_.size() - known) > numbered_ - first) continue;
    searched_ = std::min(numbered_ + wave, rows_.rows);
    return {
        Progress::kMore, CountMorselsOf(searched_ - numbered_, options.morsel_rows), [this](size_t task, Lane& own) {
          const size_t start = numbered_ + task * run_.options().morsel_rows;
          ForEachChunk(start, std::min(start + run_.options().morsel_rows, searched_), own,
                       [this](const Chunk& keys, Keys& scratch, uint32_t* ids) { table_.Find(keys, scratch, ids); });
        }};
  }
  return {};
}

bool JoinTable::NumberByValue() {
  const size_t rows = rows_.rows;
  return arity_ == 1 && rows_[0].Visit([&](auto values) {
    int64_t least = INT64_MAX;
    int64_t greatest = INT64_MIN;
    for (size_t row = 0; row < rows; ++row) {
      least = std::min(least, values[row].as_int());
      greatest = std::max(greatest, values[row].as_int());
      if (values[row].type() != Type::kInt || static_cast<uint64_t>(greatest) - least >= rows) return false;
    }
    least_ = least;
    span_ = greatest - least + 1;
    uint32_t* const ids = ids_.data();
    for (size_t row = 0; row < rows; ++row) ids[row] = values[row].as_int() - least;
    numbered_ = rows;
    return true;
  });
}

void JoinTable::Find(const Chunk& keys, Keys& scratch, uint32_t* ids) const {
  if (span_ == 0) return table_.Find(keys, scratch, ids);
  keys[0].Visit([ids, rows = keys.rows, least = least_, span = span_](auto values) {
    for (size_t row = 0; row < rows; ++row) {
      const uint64_t id = values[row].type() == Type::kInt ? values[row].as_int() - least : span;
      ids[row] = static_cast<uint32_t>(id) | -static_cast<uint32_t>(id >= span);
    }
  });
}

// A counting sort of the rows of some keys, filled from the back so that each key's rows keep their order.
void JoinTable::ListRows(uint32_t first_id, uint32_t end_id) {
  const uint32_t* const ids = ids_.data();
  uint32_t* const starts = starts_.data();
  uint32_t* const by_key = by_key_.data();
  constexpr size_t kBlock = 1024;
  std::array<uint32_t, kBlock> block;
  uint32_t before = 0;
  // Calls `use` with the rows that have those keys, a block at a time, from the last to the first.
  const auto scan = [&](const auto& use) {
    for (size_t end = rows_.rows; end > 0; end -= std::min(end, kBlock)) {
      run_.CheckStop();
      size_t count = 0;
      for (size_t row = end; row-- > end - std::min(end, kBlock);) {
        block[count] = row;
        count += static_cast<size_t>(ids[row] - first_id < end_id - first_id);
      }
      use(std::span(block).first(count));
    }
  };
  for (const uint32_t id : ids_) before += static_cast<uint32_t>(id < first_id);
  std::fill(starts + first_id, starts + end_id, 0);
  scan([&](std::span<const uint32_t> rows) {
    for (const uint32_t row : rows) ++starts[ids[row]];
  });
  for (uint32_t id = first_id; id < end_id; ++id) starts[id] = before += starts[id];
  scan([&](std::span<const uint32_t> rows) {
    std::array<uint32_t, kBlock> places;
    for (size_t i = 0; i < rows.size(); ++i) __builtin_prefetch(by_key + (places[i] = --starts[ids[rows[i]]]));
    for (size_t i = 0; i < rows.size(); ++i) by_key[places[i]] = rows[i];
  });
}

// A loop of its own lets the cache misses overlap.
void JoinTable::FindRows(std::span<const uint32_t> ids, std::span<const uint32_t>* rows) const {
  for (const uint32_t found : ids) {
    const size_t id = std::min<size_t>(found, CountIds());
    *rows = {&by_key_[starts_[id]], starts_[id + 1] - starts_[id]};
    __builtin_prefetch(rows++->data());
  }
}

void JoinTable::Mark(std::span<const uint32_t> ids) {
  if (!marks_) return;
  for (const uint32_t id : ids) {
    // Writing only once keeps the lanes from taking the cache line from each other.
    const std::atomic_ref mark(matched_[std::min<size_t>(id, CountIds())]);
    if (!mark.load(std::memory_order_relaxed)) mark.store(true, std::memory_order_relaxed);
  }
}

Chunk JoinTable::Read(size_t morsel, Lane& lane) {
  Picked& own = unmatched_.Get(lane.index(), in_.subspan(arity_), run_.budget());
  own.ids.clear();
  const size_t first = morsel * run_.options().morsel_rows;
  for (size_t row = first; row < std::min(first + run_.options().morsel_rows, rows_.rows); ++row) {
    if (!matched_[ids_[row]]) own.ids.push_back(row);
  }
  return own.From(payload());
}

void JoinTable::Reset() {
  collected_.Reset();
  table_.Clear();
  numbered_ = searched_ = span_ = 0;
  matched_.clear();
}

}  // namespace trident
