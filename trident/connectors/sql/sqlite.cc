#include <sqlite3.h>

#include <chrono>
#include <filesystem>
#include <map>
#include <thread>

#include "absl/cleanup/cleanup.h"
#include "trident/connectors/sql/database.h"
#include "trident/text/message.h"

namespace trident::sql {
namespace {

using absl::StatusCode;
using Statement = std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)>;

// A lock is tried often, or a writer that commits batch after batch would never let another in.
constexpr std::chrono::milliseconds kLockPause(2);
constexpr std::chrono::minutes kLockWait(1);

StatusCode CodeOf(int result, std::string_view message) {
  switch (result) {
    case SQLITE_CONSTRAINT:
    case SQLITE_MISMATCH:
    case SQLITE_TOOBIG:
      return StatusCode::kInvalidArgument;
    case SQLITE_BUSY:
    case SQLITE_LOCKED:
    case SQLITE_IOERR:
    case SQLITE_FULL:
      return StatusCode::kUnavailable;
    case SQLITE_INTERRUPT:
      return StatusCode::kCancelled;
    default:
      return message.starts_with("no such table") ? StatusCode::kNotFound : StatusCode::kFailedPrecondition;
  }
}

// Returns whether there is a row.
bool Check(sqlite3* db, int result) {
  if (result == SQLITE_OK || result == SQLITE_DONE || result == SQLITE_ROW) return result == SQLITE_ROW;
  throw Error(CodeOf(result, sqlite3_errmsg(db)), Cat("SQLite: ", sqlite3_errmsg(db)));
}

bool Step(sqlite3_stmt* statement) { return Check(sqlite3_db_handle(statement), sqlite3_step(statement)); }

// Text is not copied, and must last until the statement has run.
int Bind(sqlite3_stmt* statement, int place, ValueView value) {
  // A null pointer would bind NULL.
  const auto start = [&] { return value.text().empty() ? "" : value.text().data(); };
  switch (value.type()) {
    case Type::kNull:
      return sqlite3_bind_null(statement, place);
    case Type::kBool:
    case Type::kInt:
      return sqlite3_bind_int64(statement, place, value.as_int());
    case Type::kDouble:
      return sqlite3_bind_double(statement, place, value.as_double());
    case Type::kString:
      return sqlite3_bind_text64(statement, place, start(), value.text().size(), SQLITE_STATIC, SQLITE_UTF8);
    case Type::kBytes:
      return sqlite3_bind_blob64(statement, place, start(), value.text().size(), SQLITE_STATIC);
    default:
      return sqlite3_bind_text(statement, place, ToJson(value).c_str(), -1, SQLITE_TRANSIENT);
  }
}

ValueView ValueAt(sqlite3_stmt* statement, int column) {
  const int type = sqlite3_column_type(statement, column);
  if (type == SQLITE_NULL) return {};
  if (type == SQLITE_INTEGER) return sqlite3_column_int64(statement, column);
  if (type == SQLITE_FLOAT) return sqlite3_column_double(statement, column);
  const void* start =
      type == SQLITE_TEXT ? sqlite3_column_text(statement, column) : sqlite3_column_blob(statement, column);
  const std::string_view text(static_cast<const char*>(start), sqlite3_column_bytes(statement, column));
  return type == SQLITE_TEXT && IsUtf8(text) ? ValueView(text) : Bytes{text};
}

class SqliteCursor final : public Cursor {
 public:
  explicit SqliteCursor(Statement statement) : statement_(std::move(statement)) {}

  bool Next(std::span<ValueView> row) override {
    if (!Step(statement_.get())) return false;
    for (int column = 0; column < std::ssize(row); ++column) row[column] = ValueAt(statement_.get(), column);
    return true;
  }

 private:
  Statement statement_;
};

class Sqlite final : public Database {
 public:
  Sqlite(const std::string& path, Access access) : access_(std::move(access)) {
    sqlite3* db = nullptr;
    // Even a reader may have to roll back what a killed writer left. An absolute path is never taken for a URI.
    const int result = sqlite3_open_v2(std::filesystem::absolute(path).c_str(), &db,
                                       SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
    db_.reset(db);
    if (result != SQLITE_OK) {
      const int cause = sqlite3_system_errno(db);
      throw Error(cause == ENOENT ? StatusCode::kNotFound : StatusCode::kFailedPrecondition,
                  Cat("cannot open the SQLite database ", Quote(path), ": ", std::generic_category().message(cause)));
    }
    // Otherwise a misspelt name in double quotes is a string.
    sqlite3_db_config(db, SQLITE_DBCONFIG_DQS_DML, 0, nullptr);
    const auto stopping = [](void* self) { return static_cast<int>(static_cast<Sqlite*>(self)->access_.stopping()); };
    const auto wait = [](void* self, int tries) {
      std::this_thread::sleep_for(kLockPause);
      return static_cast<int>(tries * kLockPause < kLockWait && !static_cast<Sqlite*>(self)->access_.stopping());
    };
    sqlite3_progress_handler(db, 100'000, stopping, this);
    sqlite3_busy_handler(db, wait, this);
  }

  std::vector<Row> Execute(const std::string& statement, const Row& parameters) override {
    const Statement prepared = Prepare(statement);
    if (sqlite3_bind_parameter_count(prepared.get()) != std::ssize(parameters)) {
      throw Error(StatusCode::kFailedPrecondition,
                  Cat("the query must have a place for each of its ", Counted(parameters.size(), "parameter")));
    }
    for (size_t i = 0; i < parameters.size(); ++i) {
      const int place = sqlite3_bind_parameter_index(prepared.get(), Cat("$", i + 1).c_str());
      Check(db_.get(), Bind(prepared.get(), place, parameters[i]));
    }
    std::vector<Row> rows;
    while (Step(prepared.get())) {
      Row& row = rows.emplace_back(sqlite3_column_count(prepared.get()));
      for (int column = 0; column < std::ssize(row); ++column) row[column] = ValueAt(prepared.get(), column);
    }
    return rows;
  }

  Schema Describe(const std::string& query) override {
    const Statement prepared = Prepare(query);
    Schema schema(sqlite3_column_count(prepared.get()));
    if (schema.empty() || sqlite3_stmt_readonly(prepared.get()) == 0) {
      throw Error(StatusCode::kFailedPrecondition, "the query must be a SELECT");
    }
    for (int column = 0; column < std::ssize(schema); ++column)
      schema[column].name = sqlite3_column_name(prepared.get(), column);
    return schema;
  }

  // A reader keeps every writer of the file waiting, even the sink of its own rows. So the result is first copied to a
  // temporary table, which is on disk and has no types to convert the values.
  std::unique_ptr<Cursor> Query(const std::string& query, const Row& parameters) override {
    Names columns(Describe(query).size());
    for (size_t i = 0; i < columns.size(); ++i) columns[i] = Cat("c", i);
    Run(Cat("CREATE TEMP TABLE drpc_result (", Identifiers(columns), ")"));
    Execute("INSERT INTO temp.drpc_result " + query, parameters);
    return std::make_unique<SqliteCursor>(Prepare("SELECT * FROM temp.drpc_result ORDER BY rowid"));
  }

  TableName Named(const std::string& table) const override { return {"main", table}; }
  std::string temporary() const override { return "temp"; }

  Names ColumnsOf(const TableName& table) override {
    return FirstTexts(Execute("SELECT name FROM pragma_table_info($1, $2)", {table.name, table.schema}));
  }

  Names PrimaryKeyOf(const TableName& table) override {
    return FirstTexts(Execute("SELECT name FROM pragma_table_info($1, $2) WHERE pk > 0", {table.name, table.schema}));
  }

  void Begin(bool /*trial*/) override { Run("BEGIN IMMEDIATE"); }
  void LockCatalog() override {}

  void CreateLike(const TableName& table, const TableName& model) override {
    const Names made = FirstTexts(
        Execute("SELECT sql FROM main.sqlite_schema WHERE type = 'table' AND name = $1 COLLATE NOCASE", {model.name}));
    if (made.empty() || !made[0].starts_with("CREATE TABLE")) {
      throw Error(StatusCode::kFailedPrecondition, "only the rows of an ordinary table can be replaced");
    }
    // The definition starts at the first bracket that is not in the name.
    size_t start = made[0].find('(');
    for (auto left = std::ranges::count(model.name, '('); left > 0; --left) start = made[0].find('(', start + 1);
    Run(Cat("CREATE TABLE ", table.Quoted(), made[0].substr(start)));
    const std::string indexes = R"(SELECT name FROM pragma_index_list($1, 'main') AS list
        WHERE "unique" AND origin = 'c' AND NOT partial
        AND NOT EXISTS (SELECT * FROM pragma_index_info(list.name, 'main') AS info WHERE info.name IS NULL))";
    for (const std::string& index : FirstTexts(Execute(indexes, {model.name}))) {
      const Names columns = FirstTexts(Execute("SELECT name FROM pragma_index_info($1, 'main')", {index}));
      Run(Cat("CREATE UNIQUE INDEX ", TableName{table.schema, table.name + index}.Quoted(), " ON ",
              Identifier(table.name), " (", Identifiers(columns), ")"));
    }
  }

  void Insert(const Insertion& into, const Chunk& rows) override {
    std::string values = "VALUES (?";
    for (size_t column = 1; column < into.columns.size(); ++column) values += ", ?";
    const std::string text = InsertStatement(into, values + ")");
    if (!inserts_.contains(text)) inserts_.emplace(text, Prepare(text));
    sqlite3_stmt* const insert = inserts_.at(text).get();
    for (size_t row = 0; row < rows.rows; ++row) {
      const absl::Cleanup reset = [insert] { sqlite3_reset(insert); };
      for (int column = 0; column < std::ssize(rows.columns); ++column)
        Check(db_.get(), Bind(insert, column + 1, rows[column][row]));
      Step(insert);
    }
  }

  void InsertFrom(const Insertion& into, const TableName& from) override {
    Run(InsertStatement(into, Cat("SELECT ", Identifiers(into.columns), " FROM ", from.Quoted())));
  }

 private:
  Statement Prepare(const std::string& text) {
    const char* rest = text.c_str();
    const auto next = [&] {
      sqlite3_stmt* statement = nullptr;
      Check(db_.get(), sqlite3_prepare_v2(db_.get(), rest, -1, &statement, &rest));
      return Statement(statement, sqlite3_finalize);
    };
    Statement first = next();
    if (first == nullptr || next() != nullptr) {
      throw Error(StatusCode::kFailedPrecondition, "the query must be one statement");
    }
    return first;
  }

  Access access_;
  std::unique_ptr<sqlite3, decltype(&sqlite3_close_v2)> db_{nullptr, sqlite3_close_v2};
  std::map<std::string, Statement> inserts_;
};

}  // namespace

std::unique_ptr<Database> OpenSqlite(const std::string& path, Access access) {
  return std::make_unique<Sqlite>(path, std::move(access));
}

}  // namespace trident::sql
