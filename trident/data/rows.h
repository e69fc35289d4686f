#pragma once

#include <span>
#include <vector>

#include "trident/internal/output.h"

namespace trident {

// Rows that outlive the chunks that they came in. Their strings are copied unless they last as long as the batch.
class Rows {
 public:
  Rows(std::span<const Type> types, Budget& budget) : columns_(types, budget), budget_(budget) {}

  size_t size() const { return size_; }
  void Append(const Chunk& chunk);
  void Append(const Chunk& chunk, std::span<const uint32_t> rows);
  void Clear() {
    columns_.Clear();
    size_ = 0;
  }

  // Frees a column but keeps the content of its values, to which copies may still point. No rows may follow.
  void DropColumn(size_t field) { columns_[field] = {columns_[field].type(), budget_}; }

  // Valid until the next change. Pass `lasting` if there will be none before the batch ends.
  Chunk view(bool lasting = false) { return {columns_.view(), size_, lasting || columns_.arena().used() == 0}; }

 private:
  void Added(size_t rows, bool lasting);

  Columns columns_;
  Budget& budget_;
  size_t size_ = 0;
};

// A window on a chunk's rows, valid until the next one is taken.
class Slicer {
 public:
  Chunk operator()(const Chunk& chunk, size_t first, size_t most) {
    columns_.resize(chunk.columns.size());
    for (size_t field = 0; field < columns_.size(); ++field) columns_[field] = chunk[field].From(first);
    return {columns_, std::min(most, chunk.rows - first), chunk.lasting};
  }

 private:
  std::vector<Column> columns_;
};

// Throws if `rows` cannot be numbered in 32 bits.
void CheckRowCount(size_t rows);

}  // namespace trident
