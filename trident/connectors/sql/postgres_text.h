// Values in PostgreSQL's text formats.
#pragma once

#include <string>
#include <string_view>

#include "trident/column.h"

namespace trident::sql {

// How to read a column of a result.
struct PostgresColumn {
  Type type() const;
  // The value may point into `text`, or into this until the next call.
  ValueView Read(std::string_view text);

  unsigned oid;
  // Whether it comes straight from a table.
  bool stored;
  std::string bytes;
};

// `value` is not null.
std::string PostgresText(ValueView value);

void AppendForCopy(const Chunk& rows, std::string& out);

}  // namespace trident::sql
