// Whole rows of one file, which any thread can turn into columns.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "trident/connectors/files/layout.h"
#include "trident/source.h"

namespace trident::files {

struct Piece {
  // Keeps `text` alive.
  std::shared_ptr<const void> owner;
  // It is padded, and ends with a newline.
  std::string_view text;
  // Good and bad, but not blank.
  size_t rows = 0;
  size_t lines = 0;
  uint64_t first_line = 1;
  std::shared_ptr<const Layout> layout;
};

// Fills `out`, which is empty. Strings point into the piece or into the arena of `out`.
Chunk Parse(const Piece& piece, const std::vector<bool>& wanted, Columns& out, std::vector<BadRow>& bad);

// Lists the bad rows of a piece, in order.
class BadRows {
 public:
  BadRows(const Piece& piece, std::vector<BadRow>& bad)
      : piece_(piece), bad_(bad), counted_(piece.text.data()), line_(piece.first_line) {}

  // `row` is a part of the piece.
  void Add(std::string_view row, std::string cause);

 private:
  const Piece& piece_;
  std::vector<BadRow>& bad_;
  const char* counted_;
  uint64_t line_;
};

// The halves of Parse, which return the number of good rows. Lines are cells without quotes or delimiters.
size_t ParseCells(const Piece& piece, const std::vector<bool>& wanted, Columns& out, BadRows& bad);
size_t ParseJson(const Piece& piece, const std::vector<bool>& wanted, Columns& out, BadRows& bad);

}  // namespace trident::files
