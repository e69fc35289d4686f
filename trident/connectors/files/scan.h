// Finds the ends of rows and cells, 64 bytes at a time. Every text here starts at a row, and is padded.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace trident::files {

struct Dialect {
  char newline = '\n';
  // The newline, if rows have no cells.
  char delimiter = '\n';
  // A quote that starts a cell, after any spaces, hides delimiters and newlines up to the next one that is not doubled.
  bool quotes = false;
  // Whether a row of nothing but white space and delimiters is no row.
  bool skips_blanks = false;

  bool IsFiller(char c) const { return c != newline && (c == ' ' || c == '\t' || c == '\r' || c == delimiter); }
  // `row` is followed by its newline.
  bool IsBlank(const char* row) const {
    while (IsFiller(*row)) ++row;
    return *row == newline;
  }
};

struct Cut {
  size_t bytes = 0;
  size_t rows = 0;
  size_t lines = 0;
};

// Whole rows, up to the first that makes `max_rows` or reaches `enough_bytes`.
Cut CutRows(std::string_view text, const Dialect& dialect, size_t max_rows, size_t enough_bytes);

struct Cells {
  // The place of the delimiter or newline after each cell. Before the first stands -1.
  std::span<const uint32_t> ends;
  // Blank ones too.
  size_t rows = 0;
  bool doubled_quotes = false;
  // Whether any cell goes on after its closing quote.
  bool misquoted = false;

  std::string_view At(const char* text, size_t cell) const {
    const uint32_t start = *(ends.data() + cell - 1) + 1;
    return {text + start, ends[cell] - start};
  }
};

// `text` is whole rows. The result lasts until this thread's next call.
Cells FindCells(std::string_view text, const Dialect& dialect);

}  // namespace trident::files
