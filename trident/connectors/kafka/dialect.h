#pragma once

#include "trident/connectors/files/layout.h"

namespace trident::kafka {

// How the rows and cells of messages end, once they are laid out as a file's.
inline files::Dialect DialectOf(FileFormat format) {
  if (!files::HasCells(format)) return {.skips_blanks = true};
  return {.delimiter = format == FileFormat::kTsv ? '\t' : ',', .quotes = true, .skips_blanks = true};
}

}  // namespace trident::kafka
