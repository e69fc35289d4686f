// The sink. A table of its own, drpc_batches, has the last batch of each writer, and changes with that batch's rows.
#include <algorithm>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_replace.h"
#include "trident/connectors/sql/session.h"
#include "trident/sql.h"
#include "trident/streams/batch_mark.h"
#include "trident/text/message.h"

namespace trident {
namespace sql {
namespace {

// In place of a batch: the staged rows have replaced the old.
constexpr int64_t kReplaced = -1;

[[noreturn]] void Refuse(const std::string& why) { throw Error(absl::StatusCode::kFailedPrecondition, why); }

// What the three modes share.
class TableSink : public StreamSink {
 public:
  TableSink(SqlSinkOptions options, const SinkContext& context, Schema schema)
      : options_(std::move(options)), durable_(context.durable), writer_(context.saved), schema_(std::move(schema)) {}

  void Begin(const BatchInfo& batch) final {
    writer_ = batch.writer;
    Enter(batch.trial, [&] { Prepare(batch); });
  }

  void Flush() override { db().Flush(); }

  std::string Commit() final {
    session_->Commit();
    return writer_;
  }

  void Abort() final { session_->Abort(); }

 protected:
  virtual void Prepare(const BatchInfo& batch) = 0;

  // Joins the transaction, and does `work` in it.
  void Enter(bool trial, const std::function<void()>& work) {
    if (session_ == nullptr) session_ = Session::Of(options_.url, writer_);
    session_->Begin(trial);
    absl::Cleanup abort = [this] { Abort(); };
    if (target_.columns.empty()) MatchColumns();
    work();
    std::move(abort).Cancel();
  }

  void Transact(const std::function<void()>& work) {
    Enter(false, [&] {
      work();
      Commit();
    });
  }

  Database& db() const { return session_->db(); }
  std::string title() const { return "the table " + Quote(options_.table); }

  // What nothing will resume leaves no table behind.
  TableName Own(std::string name) const {
    return {durable_ ? target_.table.schema : db().temporary(), std::move(name)};
  }
  TableName marks() const { return Own("drpc_batches"); }

  // Locks the mark, and so waits for a commit that a killed process had sent. A new one has no note.
  BatchMark TakeMark(const std::string& name) {
    if (db().ColumnsOf(marks()).empty()) {
      if (durable_) db().LockCatalog();
      db().Run(Cat("CREATE TABLE IF NOT EXISTS ", marks().Quoted(),
                   " (name TEXT PRIMARY KEY, writer TEXT NOT NULL, batch BIGINT NOT NULL)"));
    }
    const Row row = db().Execute(Cat("INSERT INTO ", marks().Quoted(),
                                     " VALUES ($1, '', 0) ON CONFLICT (name) DO UPDATE SET name = excluded.name "
                                     "RETURNING writer, batch"),
                                 {name})[0];
    return {row[1].as_int(), std::string(row[0].text())};
  }

  void SetMark(const std::string& name, const BatchMark& mark) {
    db().Execute(Cat("UPDATE ", marks().Quoted(), " SET writer = $1, batch = $2 WHERE name = $3"),
                 {mark.note, mark.batch, name});
  }

  const SqlSinkOptions options_;
  const bool durable_;
  std::string writer_;
  std::shared_ptr<Session> session_;
  Insertion target_;

 private:
  void MatchColumns() {
    Insertion target{db().Named(options_.table)};
    const Names columns = db().ColumnsOf(target.table);
    if (columns.empty()) throw Error(absl::StatusCode::kNotFound, title() + " does not exist; create it first");
    for (const Field& field : schema_) {
      const std::string& column = columns[FindColumn(columns, field.name, title())];
      if (std::ranges::count(target.columns, column) != 0) Refuse("two fields match the column " + Quote(column));
      target.columns.push_back(column);
    }
    if (options_.mode == SqlMode::kUpsert) {
      for (const std::string& key : options_.keys.empty() ? db().PrimaryKeyOf(target.table) : options_.keys) {
        target.keys.push_back(columns[FindColumn(columns, key, title())]);
        if (std::ranges::count(target.columns, target.keys.back()) == 0)
          Refuse(Cat("the key ", Quote(key), " of ", title(), " is not among the fields ", Listed(target.columns)));
      }
      if (target.keys.empty()) Refuse(title() + " has no primary key, so an upsert needs `keys`");
    }
    target_ = std::move(target);
  }

  const Schema schema_;
};

// Passes over a batch that it has.
class Appending final : public TableSink {
 public:
  Appending(SqlSinkOptions options, const SinkContext& context, Schema schema)
      : TableSink(std::move(options), context, std::move(schema)), replica_(context.replica) {}

  void Write(const Chunk& rows) override {
    if (!has_batch_) db().Insert(target_, rows);
  }

  void Finish() override {
    if (!durable_ || writer_.empty()) return;
    Transact([this] {
      if (!db().ColumnsOf(marks()).empty())
        db().Execute(Cat("DELETE FROM ", marks().Quoted(), " WHERE name = $1"), {writer_});
    });
  }

 private:
  void Prepare(const BatchInfo& batch) override {
    if (!batch.exactly_once) return;
    if (!durable_ && session_->in_doubt())
      Refuse(Cat("the connection was lost during a commit, so ", title(), " may or may not have that batch"));
    const std::string name = BatchMark::NameOf(batch, replica_);
    const BatchMark mark = BatchMark::Of(batch);
    has_batch_ = mark.Repeats(TakeMark(name), title());
    if (!has_batch_) SetMark(name, mark);
  }

  const std::string replica_;
  bool has_batch_ = false;
};

// Writing a row again changes nothing, so it needs no mark.
class Upserting final : public TableSink {
 public:
  using TableSink::TableSink;

  void Write(const Chunk& rows) override {
    for (const std::string& key : target_.keys) {
      const Column& column = rows[FindColumn(target_.columns, key, "")];
      for (size_t row = 0; row < rows.rows; ++row) {
        if (column[row].is_null()) throw Error(Cat("the key ", Quote(key), " is null, which matches no row"));
      }
    }
    db().Insert(target_, rows);
  }

 private:
  void Prepare(const BatchInfo& /*batch*/) override {}
};

// Gathers the rows in a staging table, each with its batch, so that one which comes again can be taken back. The mark
// is the table's, not the writer's: a new run takes the stage over from one that never finished.
class Replacing final : public TableSink {
 public:
  using TableSink::TableSink;

  void Write(const Chunk& rows) override {
    AsIfOnTarget([&] { db().Insert(staged_, tagged_(rows, batch_, 0)); });
  }

  void Flush() override {
    AsIfOnTarget([&] { db().Flush(); });
  }

  void Finish() override {
    Transact([this] {
      const BatchMark mark = TakeMark(stage().name);
      if (mark.note != writer_) RefuseLost();
      if (mark.batch == kReplaced) return;
      db().Run("DELETE FROM " + target_.table.Quoted());
      db().InsertFrom(target_, stage());
      db().Run("DROP TABLE " + stage().Quoted());
      SetMark(stage().name, {kReplaced, writer_});
    });
  }

 private:
  TableName stage() const { return Own(Cat("drpc_stage_", Fingerprint(options_.table))); }

  void AsIfOnTarget(const std::function<void()>& work) const try { work(); } catch (const Error& error) {
    throw Error(error.code(), absl::StrReplaceAll(error.what(), {{stage().name, target_.table.name}}));
  }

  [[noreturn]] void RefuseLost() const {
    Refuse(Cat("the rows gathered for ", title(), " are gone, as ",
               durable_ ? "another run has begun to replace it" : "the connection was closed",
               "; run the job from its start"));
  }

  void Prepare(const BatchInfo& batch) override {
    batch_ = static_cast<int64_t>(batch.id);
    staged_ = {stage(), target_.columns};
    staged_.columns.emplace_back("drpc_batch");
    const BatchMark mark = TakeMark(stage().name);
    if (batch_ == 1) {
      db().Run("DROP TABLE IF EXISTS " + stage().Quoted());
      db().CreateLike(stage(), target_.table);
      db().Run(Cat("ALTER TABLE ", stage().Quoted(), " ADD COLUMN drpc_batch INT"));
    } else if (mark.note != writer_ || mark.batch < batch_ - 1) {
      RefuseLost();
    } else if (mark.batch >= batch_) {
      db().Execute(Cat("DELETE FROM ", stage().Quoted(), " WHERE drpc_batch >= $1"), {batch_});
    }
    SetMark(stage().name, {batch_, writer_});
  }

  int64_t batch_ = 0;
  Insertion staged_;
  Tagged tagged_;
};

std::unique_ptr<StreamSink> Open(const SqlSinkOptions& options, const SinkContext& context, const Schema& schema) {
  if (options.mode == SqlMode::kAppend) return std::make_unique<Appending>(options, context, schema);
  if (options.mode == SqlMode::kUpsert) return std::make_unique<Upserting>(options, context, schema);
  if (!context.job) Refuse("`mode: replace` takes effect at the end, so it is for jobs; a stream can upsert");
  if (context.partitions > 1) Refuse("`mode: replace` is one transaction, so its step cannot have partitions");
  return std::make_unique<Replacing>(options, context, schema);
}

}  // namespace
}  // namespace sql

SinkSpec SqlSink(SqlSinkOptions options) {
  if (options.table.empty()) throw Error("`table` is empty");
  if (!options.keys.empty() && options.mode != SqlMode::kUpsert) throw Error("`keys` needs `mode: upsert`");
  return {.description = Cat(sql::ProductOf(options.url), " table ", Quote(options.table)),
          .delivery = options.mode == SqlMode::kAppend ? Delivery::kTransactional : Delivery::kOpaque,
          .check =
              [](const Schema& schema) {
                if (schema.empty()) throw Error("there is no field to write");
              },
          .open = std::bind_front(sql::Open, std::move(options))};
}

}  // namespace trident
