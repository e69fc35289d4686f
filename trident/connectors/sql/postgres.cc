#include <poll.h>

#include <algorithm>
#include <array>

#include "trident/connectors/sql/database.h"
#include "trident/connectors/sql/libpq.h"
#include "trident/connectors/sql/postgres_text.h"
#include "trident/text/message.h"

namespace trident::sql {
namespace {

using absl::StatusCode;
using Result = std::unique_ptr<PGresult, decltype([](PGresult* result) { Pq().clear(result); })>;

constexpr int kStopCheckMilliseconds = 50;
constexpr size_t kCopyPieceBytes = size_t{1} << 20;

// By SQLSTATE, or by its class.
StatusCode CodeOf(std::string_view state) {
  const auto among = [&](std::initializer_list<std::string_view> starts) {
    return std::ranges::any_of(starts, [&](std::string_view start) { return state.starts_with(start); });
  };
  if (among({"22", "23", "44", "54000", "P0001"})) return StatusCode::kInvalidArgument;
  if (state.empty() || among({"08", "25P03", "40", "53", "55P03", "57", "58"})) return StatusCode::kUnavailable;
  return state == "42P01" ? StatusCode::kNotFound : StatusCode::kFailedPrecondition;
}

std::vector<PostgresColumn> ColumnsIn(const Result& result) {
  std::vector<PostgresColumn> columns(Pq().nfields(result.get()));
  for (int i = 0; i < std::ssize(columns); ++i)
    columns[i] = {Pq().ftype(result.get(), i), Pq().ftable(result.get(), i) != InvalidOid};
  return columns;
}

ValueView ValueAt(const Result& result, int row, int column, std::vector<PostgresColumn>& columns) {
  if (Pq().getisnull(result.get(), row, column) != 0) return {};
  const size_t size = Pq().getlength(result.get(), row, column);
  return columns[column].Read({Pq().getvalue(result.get(), row, column), size});
}

class Postgres final : public Database {
 public:
  Postgres(const std::string& url, Access access) : access_(std::move(access)) {
    // libpq's own complaint would quote the URL.
    PQconninfoOption* const options = Pq().conninfoParse(url.c_str(), nullptr);
    if (options == nullptr) {
      throw Error(StatusCode::kFailedPrecondition,
                  "`url` is not a valid PostgreSQL URL; check its options, and write % as %25 and & as %26");
    }
    Pq().conninfoFree(options);
    // The URL overrides what comes before it.
    constexpr std::array<const char*, 6> kKeys = {"connect_timeout", "keepalives_idle", "fallback_application_name",
                                                  "dbname", "client_encoding"};
    const std::array<const char*, 6> values = {"10", "30", "drpc", url.c_str(), "UTF8"};
    connection_.reset(Pq().connectdbParams(kKeys.data(), values.data(), 1));
    Check(Pq().status(get()) == CONNECTION_OK);
    Pq().setNoticeProcessor(get(), [](void* /*unused*/, const char* /*notice*/) {}, nullptr);
    // Without synchronised scans, a table that has not changed gives its rows in the same order again.
    if (access_.writes) return;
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
    const Result result = Last();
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
    const Result result = Last();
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
    if (into.keys.empty()) return Copy(into.table.Quoted(), columns, rows);
    const std::string keys = Identifiers(into.keys);
    const std::string through = Cat("pg_temp.drpc_upsert_", Fingerprint(into.table.Quoted() + columns));
    RunAll(Cat("CREATE TABLE IF NOT EXISTS ", through, " AS SELECT ", columns, ", 0 AS drpc_row FROM ",
               into.table.Quoted(), " WITH NO DATA"));
    Copy(through, columns + ", drpc_row", numbered_(rows, 0, 1));
    RunAll(Cat(InsertStatement(into, Cat("OVERRIDING SYSTEM VALUE SELECT DISTINCT ON (", keys, ") ", columns, " FROM ",
                                         through, " ORDER BY ", keys, ", drpc_row DESC")),
               "; TRUNCATE ", through));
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
    Result result_;
    std::vector<PostgresColumn> columns_;
  };

  PGconn* get() const { return connection_.get(); }

  void Check(bool connected) const {
    if (connected) return;
    const std::string_view message = Pq().errorMessage(get());
    throw Error(StatusCode::kUnavailable, Cat("PostgreSQL: ", message.substr(0, message.find('\n'))));
  }

  void Send(const std::string& statement, const Row& parameters) {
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

  void RunAll(const std::string& statements) {
    Check(Pq().sendQuery(get(), statements.c_str()) == 1);
    Last();
  }

  Result Receive() {
    while (Pq().isBusy(get()) != 0) {
      if (access_.stopping()) throw Error(StatusCode::kCancelled, "the query was stopped");
      pollfd socket{.fd = Pq().socket(get()), .events = POLLIN};
      if (poll(&socket, 1, kStopCheckMilliseconds) > 0) Check(Pq().consumeInput(get()) == 1);
    }
    return Result(Pq().getResult(get()));
  }

  // Takes all results that are due after `last`, and returns the last or throws the first error.
  Result Last(Result last = nullptr) {
    const auto failed = [&] { return last != nullptr && Pq().resultStatus(last.get()) == PGRES_FATAL_ERROR; };
    while (Result next = Receive()) {
      if (!failed()) last = std::move(next);
      if (Pq().resultStatus(last.get()) == PGRES_COPY_IN) break;
    }
    if (!failed()) return last;
    const auto field = [&](int code) -> std::string_view {
      const char* text = Pq().resultErrorField(last.get(), code);
      return text != nullptr ? text : "";
    };
    Check(!field(PG_DIAG_MESSAGE_PRIMARY).empty());
    const std::string_view detail = field(PG_DIAG_MESSAGE_DETAIL);
    // The context counts lines within one COPY, which would mislead, and then names the column.
    const std::string_view context = field(PG_DIAG_CONTEXT);
    const std::string_view column = context.substr(std::min(context.find(", column "), context.size()));
    throw Error(CodeOf(field(PG_DIAG_SQLSTATE)),
                Cat("PostgreSQL: ", field(PG_DIAG_MESSAGE_PRIMARY), column.substr(0, column.find(':')),
                    detail.empty() ? "" : "; ", detail));
  }

  void Copy(const std::string& table, const std::string& columns, const Chunk& rows) {
    Check(Pq().sendQuery(get(), Cat("COPY ", table, " (", columns, ") FROM STDIN").c_str()) == 1);
    text_.clear();
    AppendForCopy(rows, text_);
    Last();
    for (size_t sent = 0; sent < text_.size(); sent += kCopyPieceBytes) {
      Check(Pq().putCopyData(get(), &text_[sent], static_cast<int>(std::min(kCopyPieceBytes, text_.size() - sent))) ==
            1);
    }
    Check(Pq().putCopyEnd(get(), nullptr) == 1);
    Last();
  }

  Access access_;
  std::unique_ptr<PGconn, decltype([](PGconn* connection) { Pq().finish(connection); })> connection_;
  std::string text_;
  Tagged numbered_;
};

}  // namespace

std::unique_ptr<Database> ConnectToPostgres(const std::string& url, Access access) {
  return std::make_unique<Postgres>(url, std::move(access));
}

}  // namespace trident::sql
