#include "trident/connectors/files/piece.h"

#include <algorithm>

#include "trident/text.h"

namespace trident::files {

Chunk Parse(const Piece& piece, const std::vector<bool>& wanted, Columns& out, std::vector<BadRow>& bad) {
  BadRows list(piece, bad);
  const size_t rows = (piece.layout->format == FileFormat::kJsonl ? ParseJson : ParseCells)(piece, wanted, out, list);
  return {out.view(), rows};
}

void BadRows::Add(std::string_view row, std::string cause) {
  line_ += std::count(counted_, row.begin(), piece_.layout->dialect.newline);
  counted_ = row.data();
  while (row.ends_with('\r')) row.remove_suffix(1);
  bad_.push_back({piece_.layout->Place(line_), IsUtf8(row) ? Value(row) : Value(Bytes{row}), std::move(cause)});
}

}  // namespace trident::files
