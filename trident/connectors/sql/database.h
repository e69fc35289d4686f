// What the source and the sink need of a database. Everything here fails by throwing: INVALID_ARGUMENT for a row that
// is refused, UNAVAILABLE for what may pass, NOT_FOUND for a missing file or table, and else FAILED_PRECONDITION.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "trident/table.h"

namespace trident::sql {

using Names = std::vector<std::string>;

struct TableName {
  std::string Quoted() const;

  // Empty for the default.
  std::string schema;
  std::string name;
};

struct Insertion {
  TableName table;
  Names columns;
  // If there are any, a row overwrites the one that has the same values in these columns.
  Names keys;
};

// The rows of a query, as they were when it started.
class Cursor {
 public:
  virtual ~Cursor() = default;

  // The values are valid until the next call.
  virtual bool Next(std::span<ValueView> row) = 0;
};

// One connection, for one thread at a time. Closing it rolls back what is not committed.
class Database {
 public:
  virtual ~Database() = default;

  // Runs one statement with few results.
  virtual std::vector<Row> Execute(const std::string& statement, const Row& parameters) = 0;
  void Run(const std::string& statement) { Execute(statement, {}); }

  virtual Schema Describe(const std::string& query) = 0;
  // The cursor must not outlive the connection, which is good for nothing else afterwards.
  virtual std::unique_ptr<Cursor> Query(const std::string& query, const Row& parameters) = 0;

  virtual TableName Named(const std::string& table) const = 0;
  // The schema of the tables that go with the connection.
  virtual std::string temporary() const = 0;
  // None if there is no such table.
  virtual Names ColumnsOf(const TableName& table) = 0;
  virtual Names PrimaryKeyOf(const TableName& table) = 0;

  // A `trial` checks at once the constraints that would wait for the commit.
  virtual void Begin(bool trial) = 0;
  // Makes other connections that call this wait until the transaction has ended.
  virtual void LockCatalog() = 0;
  // An empty table that refuses the rows which `model` would refuse, foreign keys and triggers aside.
  virtual void CreateLike(const TableName& table, const TableName& model) = 0;
  // It may hold the rows back, and refuse them in any later call up to Flush. Each other statement flushes first.
  virtual void Insert(const Insertion& into, const Chunk& rows) = 0;
  virtual void Flush() {}
  virtual void Rollback() { Run("ROLLBACK"); }
  virtual void InsertFrom(const Insertion& into, const TableName& from) = 0;
};

// "SQLite" or "PostgreSQL". Throws for any other URL.
std::string ProductOf(const std::string& url);

// A wait for a query ends, with CANCELLED, once `stopping` says so.
struct Access {
  bool writes = false;
  std::function<bool()> stopping = [] { return false; };
};
std::unique_ptr<Database> Connect(const std::string& url, Access access);
std::unique_ptr<Database> OpenSqlite(const std::string& path, Access access);
std::unique_ptr<Database> ConnectToPostgres(const std::string& url, const Access& access);

std::string Identifier(std::string_view name);
// `"a", "b"`.
std::string Identifiers(const Names& names);
// `INSERT INTO table (columns) `, then `rows`, then what to do about its keys.
std::string InsertStatement(const Insertion& into, std::string_view rows);
// The first value of each row.
Names FirstTexts(const std::vector<Row>& rows);
// The place of `name` in `columns`, where case counts only if it must. `owner` has the columns.
size_t FindColumn(const Names& columns, const std::string& name, std::string_view owner);

// Rows with one more column, of ints.
class Tagged {
 public:
  // The tags are `first`, `first + step` and so on. Valid until the next call.
  Chunk operator()(const Chunk& rows, int64_t first, int64_t step);

 private:
  std::vector<Column> columns_;
  std::vector<int64_t> tags_;
};

// The same in every process and release.
uint64_t Fingerprint(std::string_view bytes);

}  // namespace trident::sql
