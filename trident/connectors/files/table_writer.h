// Rows as aligned columns, for people to read.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "trident/table.h"

namespace trident::files {

// Escapes whatever a terminal would act on rather than show: control characters, changes of direction, invalid UTF-8.
std::string ForTerminal(std::string_view text);

// Holds rows until it knows how wide their columns are. Those only widen, so that later rows line up if they can.
class TableWriter {
 public:
  explicit TableWriter(const Schema& schema);

  void Add(const Chunk& rows);
  bool empty() const { return cells_.empty(); }
  // Each line ends with a newline.
  std::string Header() const;
  std::string TakeRows();

 private:
  struct Cell {
    size_t bytes;
    size_t width;
  };
  struct Field {
    std::string name;
    size_t name_width = 0;
    size_t width = 0;
    bool numeric = true;
  };

  void Pad(size_t field, std::string_view text, size_t width, std::string& out) const;

  std::vector<Field> fields_;
  bool any_rows_ = false;
  std::string text_;
  std::vector<Cell> cells_;
};

}  // namespace trident::files
