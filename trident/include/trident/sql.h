// SQLite and PostgreSQL as sources and sinks; see docs/sql.md. Link drpc::sql_connector.
//
// A URL is `sqlite:PATH` or `postgresql://...`. These throw Error for options that cannot be right. No description or
// error shows a PostgreSQL URL.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "trident/sink.h"
#include "trident/source.h"

namespace trident {

struct SqlSourceOptions {
  std::string url;
  // One statement that only reads, in which $1, $2 and so on stand for `parameters`.
  std::string query;
  Row parameters;
  // Picks and types the columns. If it is empty, the database is asked for them when the plan is compiled.
  Schema fields;
};

SourceSpec SqlSource(SqlSourceOptions options);

enum class SqlMode : uint8_t {
  kAppend,   // Each batch is a transaction.
  kUpsert,   // The same, but a row overwrites the one with its key.
  kReplace,  // For jobs: the rows take the place of the old ones, in one transaction at the end.
};

struct SqlSinkOptions {
  std::string url;
  // It exists, and has a column for each field. In PostgreSQL it may be "schema.table".
  std::string table;
  SqlMode mode = SqlMode::kAppend;
  // For kUpsert: columns with a unique index, by default the primary key.
  std::vector<std::string> keys;
};

SinkSpec SqlSink(SqlSinkOptions options);

}  // namespace trident
