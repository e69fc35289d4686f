#include "trident/connectors/sql/database.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "trident/connectors/libpq/connection.h"
#include "trident/data/stable_hash.h"
#include "trident/text/message.h"

namespace trident::sql {
namespace {

constexpr std::string_view kSqlite = "sqlite:";

}  // namespace

std::string ProductOf(const std::string& url) {
  if (url.starts_with(kSqlite) && url.size() > kSqlite.size()) return "SQLite";
  if (!IsPostgresUrl(url)) {
    throw Error("`url` must be sqlite:PATH or postgresql://USER:PASSWORD@HOST:PORT/DATABASE");
  }
  return "PostgreSQL";
}

std::unique_ptr<Database> Connect(const std::string& url, Access access) {
  return url.starts_with(kSqlite) ? OpenSqlite(url.substr(kSqlite.size()), std::move(access))
                                  : ConnectToPostgres(url, access);
}

std::string Identifier(std::string_view name) {
  std::string quoted = "\"";
  for (const char c : name) {
    if (c == '\0') throw Error(absl::StatusCode::kFailedPrecondition, "a name in SQL cannot have a zero byte");
    quoted.append(c == '"' ? 2 : 1, c);
  }
  return quoted += '"';
}

std::string Identifiers(const Names& names) {
  std::string list;
  for (const std::string& name : names) list += Cat(list.empty() ? "" : ", ", Identifier(name));
  return list;
}

std::string TableName::Quoted() const { return (schema.empty() ? "" : Identifier(schema) + ".") + Identifier(name); }

std::string InsertStatement(const Insertion& into, std::string_view rows) {
  std::string insert = Cat("INSERT INTO ", into.table.Quoted(), " (", Identifiers(into.columns), ") ", rows);
  if (into.keys.empty()) return insert;
  std::string updates;
  for (const std::string& column : into.columns) {
    if (std::ranges::count(into.keys, column) != 0) continue;
    updates += Cat(updates.empty() ? "UPDATE SET " : ", ", Identifier(column), " = excluded.", Identifier(column));
  }
  return Cat(insert, " ON CONFLICT (", Identifiers(into.keys), ") DO ", updates.empty() ? "NOTHING" : updates);
}

Names FirstTexts(const std::vector<Row>& rows) {
  Names texts;
  for (const Row& row : rows) texts.emplace_back(row[0].text());
  return texts;
}

size_t FindColumn(const Names& columns, const std::string& name, std::string_view owner) {
  if (const auto same = std::ranges::find(columns, name); same != columns.end()) return same - columns.begin();
  const auto alike = [&](const std::string& column) { return absl::EqualsIgnoreCase(column, name); };
  if (std::ranges::count_if(columns, alike) == 1) return std::ranges::find_if(columns, alike) - columns.begin();
  throw Error(absl::StatusCode::kFailedPrecondition,
              Cat(owner, " has no column ", Quote(name), "; it has ", Listed(columns), Suggest(name, columns)));
}

Chunk Tagged::operator()(const Chunk& rows, int64_t first, int64_t step) {
  tags_.resize(rows.rows);
  for (int64_t& tag : tags_) tag = std::exchange(first, first + step);
  columns_.assign(rows.columns.begin(), rows.columns.end());
  columns_.push_back({Type::kInt, tags_.data()});
  return {columns_, rows.rows};
}

uint64_t Fingerprint(std::string_view bytes) {
  // Mixed once more, so that sums of fingerprints do not cancel out.
  uint64_t hash = StableHash(bytes);
  hash = (hash ^ hash >> 32) * 0x9e3779b97f4a7c15;
  return hash ^ hash >> 29;
}

}  // namespace trident::sql
