// A shared store in PostgreSQL. Parameters and results travel in its binary format.
#include "trident/store.h"

#include <endian.h>

#include <cstring>
#include <optional>

#include "trident/connectors/libpq/connection.h"
#include "trident/connectors/postgres/schema.h"
#include "trident/state/shared/database.h"

namespace trident {
namespace postgres {
namespace {

using sql::Pq;
using sql::PqResult;
using std::chrono::milliseconds;

constexpr int kConnectSeconds = 3;

std::string Bigint(int64_t number) {
  const uint64_t bytes = htobe64(number);
  return {reinterpret_cast<const char*>(&bytes), sizeof bytes};
}

std::string Bigint(milliseconds time) { return Bigint(time.count()); }

// Of one dimension, without nulls.
class Array {
 public:
  // The types' OIDs.
  enum Of : uint8_t { kBytea = 17, kBigint = 20, kText = 25 };

  explicit Array(Of type) {
    for (const uint32_t word : {1U, 0U, uint32_t{type}, 0U, 1U}) AddWord(word);
  }

  void Add(std::string_view item) {
    AddWord(item.size());
    bytes_ += item;
    ++size_;
  }

  std::string_view bytes() {
    const uint32_t size = htobe32(size_);
    std::memcpy(&bytes_[3 * sizeof size], &size, sizeof size);
    return bytes_;
  }

 private:
  void AddWord(uint32_t word) {
    word = htobe32(word);
    bytes_.append(reinterpret_cast<const char*>(&word), sizeof word);
  }

  std::string bytes_;
  uint32_t size_ = 0;
};

// A null is empty, or 0.
std::string_view BytesAt(const PqResult& result, int column, int row = 0) {
  return {Pq().getvalue(result.get(), row, column), static_cast<size_t>(Pq().getlength(result.get(), row, column))};
}

int64_t NumberOf(std::string_view bytes) {
  uint64_t number = 0;
  for (const unsigned char byte : bytes) number = number << 8 | byte;
  return static_cast<int64_t>(number);
}

std::vector<std::string> ItemsOf(std::string_view array) {
  constexpr size_t kWord = 4;
  array.remove_prefix(kWord * (3 + 2 * NumberOf(array.substr(0, kWord))));
  std::vector<std::string> items;
  while (!array.empty()) {
    const size_t size = std::max(static_cast<int32_t>(NumberOf(array.substr(0, kWord))), 0);
    items.emplace_back(array.substr(kWord, size));
    array.remove_prefix(kWord + size);
  }
  return items;
}

class Database final : public SharedDatabase {
 public:
  Database(std::string url, std::string name) : url_(std::move(url)), name_(std::move(name)) {}

  Answer Read(std::span<const Wanted> wanted) override {
    Array tables(Array::kText);
    Array numbers(Array::kBigint);
    Array keys(Array::kBytea);
    for (int64_t table = 0; const Wanted& of_table : wanted) {
      tables.Add(of_table.table);
      const std::string number = Bigint(++table);
      for (const std::string_view key : of_table.keys) numbers.Add(number), keys.Add(key);
    }
    const PqResult result = Run("drpc_read", {tables.bytes(), numbers.bytes(), keys.bytes()});
    return {HeadAt(result, 0), ItemsOf(BytesAt(result, 2))};
  }

  Answer Scan(std::string_view table, std::string_view cursor) override {
    const PqResult result = Run("drpc_scan", {table, cursor, Bigint(kPageEntries)});
    Answer answer{HeadAt(result, 0), ItemsOf(BytesAt(result, 2))};
    // The least key that is greater than the last.
    if (answer.items.size() == 2 * kPageEntries) answer.cursor = std::string(BytesAt(result, 3)) + '\0';
    return answer;
  }

  std::vector<std::string> Undos(int64_t after, int64_t last) override {
    const PqResult result = Run("drpc_undos", {Bigint(after), Bigint(last)});
    std::vector<std::string> undos(Pq().ntuples(result.get()));
    for (int row = 0; std::string & undo : undos) undo = BytesAt(result, 0, row++);
    return undos;
  }

  Lease Take(std::string_view name, int64_t token, milliseconds time, bool queue) override {
    const PqResult result = Run("drpc_take", {name, Bigint(token), Bigint(time), Bigint(kAskerTime), Bigint(kPlaceTime),
                                              Bigint(queue ? 1 : 0)});
    return LeaseOf(result, HeadAt(result, 2));
  }

  Lease Keep(std::string_view name, int64_t token, milliseconds time) override {
    return LeaseOf(Run("drpc_keep", {name, Bigint(token), Bigint(time), Bigint(kAskerTime)}), {});
  }

  Lease Commit(const Write& write) override {
    Array tables(Array::kText);
    Array cleared(Array::kBigint);
    Array numbers(Array::kBigint);
    Array keys(Array::kBytea);
    Array values(Array::kBytea);
    for (int64_t table = 0; const TableWrite& of_table : write.tables) {
      tables.Add(of_table.table);
      const std::string number = Bigint(++table);
      if (of_table.cleared) cleared.Add(number);
      for (const auto& [key, value] : of_table.entries) numbers.Add(number), keys.Add(key), values.Add(value);
    }
    return LeaseOf(Run("drpc_commit", {kWriting, Bigint(write.token), Bigint(write.keep), Bigint(kAskerTime),
                                       Bigint(write.writer), Bigint(write.before.version), Bigint(write.before.stamp),
                                       Bigint(write.stamp), write.undo, Bigint(kUndoTime), Bigint(kWriterTime),
                                       tables.bytes(), cleared.bytes(), numbers.bytes(), keys.bytes(), values.bytes()}),
                   {});
  }

 private:
  static Head HeadAt(const PqResult& result, int column) {
    return {NumberOf(BytesAt(result, column)), NumberOf(BytesAt(result, column + 1))};
  }

  static Lease LeaseOf(const PqResult& result, Head head) {
    return {NumberOf(BytesAt(result, 0)) != 0, NumberOf(BytesAt(result, 1)) != 0, head};
  }

  void Connect() {
    connection_.emplace(url_, kConnectSeconds, [this] {
      if (give_up()) throw Error(absl::StatusCode::kUnavailable, "PostgreSQL: no answer");
    });
    connection_->Check(Pq().setnonblocking(connection_->get(), 1) == 0);
    if (BytesAt(connection_->RunAll("SELECT to_regproc('drpc_format')"), 0).empty()) connection_->RunAll(kSchema);
    CheckFormat(BytesAt(connection_->RunAll("SELECT drpc_format()"), 0));
    connection_->RunAll(kSession);
  }

  // The store's name is the first parameter of each statement.
  PqResult Run(const char* statement, std::initializer_list<std::string_view> parameters) {
    if (!connection_) Connect();
    std::vector<const char*> values = {name_.data()};
    std::vector<int> sizes = {static_cast<int>(name_.size())};
    for (const std::string_view parameter : parameters) {
      if (parameter.size() > INT32_MAX / 4) {
        throw Error(absl::StatusCode::kResourceExhausted, "the write is too large for PostgreSQL");
      }
      values.push_back(parameter.empty() ? "" : parameter.data());
      sizes.push_back(static_cast<int>(parameter.size()));
    }
    const std::vector<int> binary(values.size(), 1);
    connection_->Check(Pq().sendQueryPrepared(connection_->get(), statement, static_cast<int>(values.size()),
                                              values.data(), sizes.data(), binary.data(), 1) == 1);
    return connection_->Last();
  }

  const std::string url_;
  const std::string name_;
  std::optional<sql::PqConnection> connection_;
};

}  // namespace
}  // namespace postgres

std::shared_ptr<const SharedStore> PostgresStore(std::string url, std::string name) {
  if (!sql::IsPostgresUrl(url)) throw Error("`url` must be postgresql://USER:PASSWORD@HOST:PORT/DATABASE");
  const auto connect = [url](const std::string& store) { return std::make_unique<postgres::Database>(url, store); };
  return std::make_shared<SharedStore>("postgres", std::move(url), std::move(name), connect);
}

}  // namespace trident
