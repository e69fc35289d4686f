#include <algorithm>
#include <array>

#include "absl/cleanup/cleanup.h"
#include "trident/connectors/libpq/connection.h"
#include "trident/connectors/sql/database.h"
#include "trident/connectors/sql/postgres_text.h"
#include "trident/text/message.h"

namespace trident::sql {
namespace {

using absl::StatusCode;

constexpr int kConnectSeconds = 10;
// A COPY costs the server milliseconds to set up. One of this size still fits in the sockets while the next is written.
constexpr size_t kCopyBytes = size_t{2} << 20;

std::vector<PostgresColumn> ColumnsIn(const PqResult& result) {
  std::vector<PostgresColumn> columns(Pq().nfields(result.get()));
  for (int i = 0; i < std::ssize(columns); ++i)
    columns[i] = {Pq().ftype(result.get(), i), Pq().ftable(result.get(), i) != InvalidOid};
  return columns;
}

ValueView ValueAt(const PqResult& result, int row, int column, std::vector<PostgresColumn>& columns) {
  if (Pq().getisnull(result.get(), row, column) != 0) return {};
  const size_t size = Pq().getlength(result.get(), row, column);
  return columns[column].Read({Pq().getvalue(result.get(), row, column), size});
}

class Postgres final : public Database, private PqConnection {
 public:
  Postgres(const std::string& url, const Access& access)
      : PqConnection(url, kConnectSeconds, [stopping = access.stopping] {
          if (stopping()) throw Error(StatusCode::kCancelled, "the query was stopped");
        }) {
    // Without synchronised scans, a table that has not changed gives its rows in the same order again.
    if (access.writes) return;
    RunAll(
        "BEGIN READ ONLY; SET LOCAL DateStyle = ISO; SET LOCAL bytea_output = hex; "
        "SET LOCAL extra_float_digits = 3; SET LOCAL synchronize_seqscans = off");
  }

  // The server would not notice before the query's next row.
  ~Postgres() override {
    if (Pq().transactionStatus(get()) != PQTRANS_ACTIVE) return;
    PGcancel* const cancel = Pq().getCancel(get());
    std::array<char, 256> ignored;
    Pq().cancel(cancel, ignored.data(), ignored.size());
    Pq().freeCancel(cancel);
  }

  std::vector<Row> Execute(const std::string& statement, const Row& parameters) override {
    Send(statement, parameters);
    const PqResult result = Last();
    std::vector<PostgresColumn> columns = ColumnsIn(result);
    std::vector<Row> rows(Pq().ntuples(result.get()));
    for (int row = 0; row < std::ssize(rows); ++row) {
      for (int column = 0; column < std::ssize(columns); ++column)
        rows[row].emplace_back(ValueAt(result, row, column, columns));
    }
    return rows;
  }

  Schema Describe(const std::string& query) override {
    Check(Pq().sendPrepare(get(), "", query.c_str(), 0, nullptr) == 1);
    Last();
    Check(Pq().sendDescribePrepared(get(), "") == 1);
    const PqResult result = Last();
    Schema schema;
    for (const PostgresColumn& column : ColumnsIn(result))
      schema.push_back({Pq().fname(result.get(), static_cast<int>(schema.size())), column.type()});
    if (schema.empty()) throw Error(StatusCode::kFailedPrecondition, "the query must be a SELECT");
    return schema;
  }

  std::unique_ptr<Cursor> Query(const std::string& query, const Row& parameters) override {
    Send(query, parameters);
    Pq().setSingleRowMode(get());
    return std::make_unique<RowByRow>(*this);
  }

  TableName Named(const std::string& table) const override {
    const size_t dot = table.find('.');
    return dot == std::string::npos ? TableName{"", table} : TableName{table.substr(0, dot), table.substr(dot + 1)};
  }

  std::string temporary() const override { return "pg_temp"; }

  Names ColumnsOf(const TableName& table) override {
    return FirstTexts(
        Execute("SELECT attname FROM pg_attribute WHERE attrelid = to_regclass($1) AND attnum > 0 AND NOT attisdropped "
                "ORDER BY attnum",
                {table.Quoted()}));
  }

  Names PrimaryKeyOf(const TableName& table) override {
    return FirstTexts(
        Execute("SELECT attname FROM pg_constraint JOIN pg_attribute ON attrelid = conrelid AND attnum = ANY (conkey) "
                "WHERE conrelid = to_regclass($1) AND contype = 'p'",
                {table.Quoted()}));
  }

  void Begin(bool trial) override {
    RunAll(Cat("BEGIN ISOLATION LEVEL READ COMMITTED", trial ? "; SET CONSTRAINTS ALL IMMEDIATE" : ""));
  }

  void LockCatalog() override { Run("SELECT pg_advisory_xact_lock(hashtext('drpc_batches'))"); }

  void CreateLike(const TableName& table, const TableName& model) override {
    Run(Cat("CREATE TABLE ", table.Quoted(), " (LIKE ", model.Quoted(), " INCLUDING ALL)"));
  }

  // COPY cannot overwrite, so such rows go through a table of the connection's own. Of those with one key, the last
  // wins.
  void Insert(const Insertion& into, const Chunk& rows) override {
    const std::string columns = Identifiers(into.columns);
    if (into.keys.empty()) {
      Hold(Cat("COPY ", into.table.Quoted(), " (", columns, ") FROM STDIN"));
      AppendForCopy(rows, held_);
    } else {
      const std::string keys = Identifiers(into.keys);
      const std::string through = Cat("pg_temp.drpc_upsert_", Fingerprint(into.table.Quoted() + columns));
      Hold(Cat("CREATE TABLE IF NOT EXISTS ", through, " AS SELECT ", columns, ", 0 AS drpc_row FROM ",
               into.table.Quoted(), " WITH NO DATA; COPY ", through, " FROM STDIN; ",
               InsertStatement(
                   into, Cat("OVERRIDING SYSTEM VALUE SELECT ", columns, " FROM (SELECT DISTINCT ON (", keys,
                             ") * FROM ", through, " ORDER BY ", keys, ", drpc_row DESC) last ORDER BY drpc_row")),
               "; TRUNCATE ", through));
      // Each row has taken at least a byte, so these numbers only rise.
      AppendForCopy(numbered_(rows, std::ssize(held_), 1), held_);
    }
    if (held_.size() >= kCopyBytes) SendHeld();
  }

  void Flush() override {
    SendHeld();
    AwaitCopy();
  }

  void Rollback() override {
    held_.clear();
    try {
      AwaitCopy();
    } catch (const Error&) {
      // Those rows are being taken back anyway.
    }
    Run("ROLLBACK");
  }

  void InsertFrom(const Insertion& into, const TableName& from) override {
    Run(InsertStatement(into,
                        Cat("OVERRIDING SYSTEM VALUE SELECT ", Identifiers(into.columns), " FROM ", from.Quoted())));
  }

 private:
  class RowByRow final : public Cursor {
   public:
    explicit RowByRow(Postgres& db) : db_(db) {}

    bool Next(std::span<ValueView> row) override {
      result_ = db_.Receive();
      if (Pq().resultStatus(result_.get()) != PGRES_SINGLE_TUPLE) {
        db_.Last(std::move(result_));
        return false;
      }
      if (columns_.empty()) columns_ = ColumnsIn(result_);
      for (int column = 0; column < std::ssize(row); ++column) row[column] = ValueAt(result_, 0, column, columns_);
      return true;
    }

   private:
    Postgres& db_;
    PqResult result_;
    std::vector<PostgresColumn> columns_;
  };

  void Send(const std::string& statement, const Row& parameters) {
    Flush();
    Names texts(parameters.size());
    std::vector<const char*> values(parameters.size());
    for (size_t i = 0; i < parameters.size(); ++i) {
      if (parameters[i].is_null()) continue;
      texts[i] = PostgresText(parameters[i]);
      if (texts[i].find('\0') != std::string::npos) throw Error("PostgreSQL's text cannot have a zero byte");
      values[i] = texts[i].c_str();
    }
    Check(Pq().sendQueryParams(get(), statement.c_str(), static_cast<int>(values.size()), nullptr, values.data(),
                               nullptr, nullptr, 0) == 1);
  }

  void Hold(std::string statements) {
    if (statements != statements_) SendHeld();
    statements_ = std::move(statements);
  }

  void SendHeld() {
    if (held_.empty()) return;
    const absl::Cleanup forget = [this] { held_.clear(); };
    AwaitCopy();
    RunAll(statements_);
    for (size_t sent = 0; sent < held_.size(); sent += kCopyBytes) {
      Check(Pq().putCopyData(get(), &held_[sent], static_cast<int>(std::min(kCopyBytes, held_.size() - sent))) == 1);
    }
    Check(Pq().putCopyEnd(get(), nullptr) == 1);
    copying_ = true;
  }

  void AwaitCopy() {
    if (std::exchange(copying_, false)) Last();
  }

  // Rows that have not been sent, and the statements whose COPY takes them.
  std::string held_;
  std::string statements_;
  bool copying_ = false;
  Tagged numbered_;
};

}  // namespace

std::unique_ptr<Database> ConnectToPostgres(const std::string& url, const Access& access) {
  return std::make_unique<Postgres>(url, access);
}

}  // namespace trident::sql
