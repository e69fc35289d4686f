#pragma once

#include <span>

#include "trident/data/key_table.h"
#include "trident/operators/collect.h"

namespace trident {

// The rows of a join's other stream, by key. As a source it gives those that no row has matched.
class JoinTable final : public Sink, public Source {
 public:
  // The first `keys` columns are the keys. It needs `marks` to be a source.
  JoinTable(Run& run, std::span<const Type> in, size_t keys, bool marks);

  void Consume(const Chunk& in, Lane& lane) override { collected_.Append(in, lane); }
  Work Finish(size_t round, Lane& lane) override;
  size_t CountMorsels() override { return CountMorselsOf(rows_.rows, run_.options().morsel_rows); }
  Chunk Read(size_t morsel, Lane& lane) override;
  void Reset() override;

  Collector& collected() { return collected_; }
  std::span<const Type> types() const { return in_; }

  // These are for any lanes, once it is finished.
  // Writes the number of each row's key, or kNoRow.
  void Find(const Chunk& keys, Keys& scratch, uint32_t* ids) const;
  Chunk payload() const { return rows_.Fields(arity_); }
  // If so, a key's number is its row's.
  bool unique() const { return span_ == 0 && table_.size() == rows_.rows; }
  // If not: each key's rows, or none for kNoRow. 64 bytes may be read past them.
  void FindRows(std::span<const uint32_t> ids, std::span<const uint32_t>* rows) const;
  // Notes that these keys were matched.
  void Mark(std::span<const uint32_t> ids);

 private:
  struct Scratch {
    explicit Scratch(Run& run) : keys(run.budget(), run.options().collide_hashes) {}

    Keys keys;
    Slicer slicer;
  };

  // Calls `use(keys, scratch, ids)` for each chunk of the rows `first` to `end`.
  void ForEachChunk(size_t first, size_t end, Lane& lane, const auto& use);
  // Gives kDone once all rows have their keys' numbers.
  Work NumberKeys(Lane& lane);
  // Numbers the keys by their distance from the least, if they are all ints and lie close enough for that.
  bool NumberByValue();
  size_t CountIds() const { return span_ != 0 ? span_ : table_.size(); }
  void ListRows(uint32_t first_id, uint32_t end_id);

  Run& run_;
  std::span<const Type> in_;
  const size_t arity_;
  const bool marks_;
  Collector collected_;
  Chunk rows_;
  KeyTable table_;
  // If keys are numbered by their values, and `table_` is not used: how many there may be.
  size_t span_ = 0;
  uint64_t least_ = 0;
  Buffer<uint32_t> ids_;  // Each row's key.
  size_t numbered_ = 0;
  size_t searched_ = 0;      // Rows up to here have been looked for, if they are not numbered.
  Buffer<uint32_t> starts_;  // Of each key's rows in `by_key_`. One more key has none.
  Buffer<uint32_t> by_key_;
  Buffer<bool> matched_;  // For each key, and last for kNoRow.
  PerLane<Scratch> scratch_;
  PerLane<Picked> unmatched_;
};

}  // namespace trident
