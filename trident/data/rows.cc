#include "trident/data/rows.h"

#include "trident/error.h"

namespace trident {

void Rows::Append(const Chunk& chunk) {
  for (size_t field = 0; field < columns_.width(); ++field) columns_[field].Append(chunk[field], chunk.rows);
  Added(chunk.rows, chunk.lasting);
}

void Rows::Append(const Chunk& chunk, std::span<const uint32_t> rows) {
  for (size_t field = 0; field < columns_.width(); ++field) columns_[field].Gather(chunk[field], rows);
  Added(rows.size(), chunk.lasting);
}

void Rows::Added(size_t rows, bool lasting) {
  for (size_t field = 0; !lasting && field < columns_.width(); ++field) columns_[field].Keep(size_, columns_.arena());
  size_ += rows;
  CheckRowCount(size_);
}

void CheckRowCount(size_t rows) {
  constexpr size_t kMostRows = (size_t{1} << 31) - 1;
  if (rows > kMostRows) {
    throw Error(absl::StatusCode::kResourceExhausted,
                "a step would hold more than its limit of " + std::to_string(kMostRows) + " rows");
  }
}

}  // namespace trident
