// A shared store in Redis: a hash for each table. docs/shared-stores.md has the layout.
#include "trident/store.h"

#include <algorithm>
#include <deque>
#include <optional>

#include "trident/connectors/redis/connection.h"
#include "trident/connectors/redis/scripts.h"
#include "trident/state/shared/database.h"
#include "trident/text/message.h"

namespace trident {
namespace redis {
namespace {

using std::chrono::milliseconds;

class Database final : public SharedDatabase {
 public:
  Database(Address address, const std::string& name)
      : address_(std::move(address)), prefix_(Cat("drpc:{", name, "}:")) {}

  Answer Read(std::span<const Wanted> wanted) override {
    std::vector<Command> commands;
    for (const Wanted& of_table : wanted) {
      Command& get = commands.emplace_back(Command{"HMGET", TableKey(of_table.table)});
      get.insert(get.end(), of_table.keys.begin(), of_table.keys.end());
    }
    Answer answer;
    const Reply reply = WithHead(std::move(commands), answer.head);
    for (const redisReply* values : ItemsOf(reply.get()).subspan(1)) Append(values, answer.items);
    return answer;
  }

  Answer Scan(std::string_view table, std::string_view cursor) override {
    Answer answer;
    const Reply reply =
        WithHead({{"HSCAN", TableKey(table), cursor.empty() ? "0" : cursor, "COUNT", Word(kPageEntries)}}, answer.head);
    const auto page = ItemsOf(ItemsOf(reply.get())[1]);
    if (TextOf(page[0]) != "0") answer.cursor = TextOf(page[0]);
    Append(page[1], answer.items);
    return answer;
  }

  std::vector<std::string> Undos(int64_t after, int64_t last) override {
    std::vector<std::string> undos;
    if (last <= after) return undos;
    Command get = {"HMGET", Key("undos")};
    while (after < last) get.push_back(Word(++after));
    Append(Ask({&get, 1}).get(), undos);
    std::erase(undos, "");
    return undos;
  }

  Lease Take(std::string_view name, int64_t token, milliseconds time, bool queue) override {
    return Run(kTake, name, token, time, {}, {queue ? "1" : "0"});
  }

  Lease Keep(std::string_view name, int64_t token, milliseconds time) override {
    return Run(kKeep, name, token, time, {}, {});
  }

  Lease Commit(const Write& write) override {
    Command keys = {Key("stamps"), Key("stamp-times"), Key("undos"), Key("undo-times")};
    Command words = {Word(write.writer), Word(write.before.version), Word(write.before.stamp),  Word(write.stamp),
                     write.undo,         Word(kUndoTime.count()),    Word(kWriterTime.count()), kFormat};
    for (const TableWrite& table : write.tables) {
      keys.push_back(TableKey(table.table));
      const size_t deleted = std::ranges::count(table.entries, "", &Entries::value_type::second);
      words.insert(words.end(), {table.cleared ? "1" : "0", Word(2 * (table.entries.size() - deleted)), Word(deleted)});
      for (const auto& [key, value] : table.entries) {
        if (!value.empty()) words.insert(words.end(), {key, value});
      }
      for (const auto& [key, value] : table.entries) {
        if (value.empty()) words.emplace_back(key);
      }
    }
    return Run(kCommit, kWriting, write.token, write.keep, keys, words);
  }

 private:
  static void Append(const redisReply* array, std::vector<std::string>& items) {
    for (const redisReply* item : ItemsOf(array)) items.emplace_back(TextOf(item));
  }

  static Head HeadOf(std::span<redisReply* const> fields) {
    const auto number = [](const redisReply* field) { return field->len == 0 ? 0 : std::stoll(field->str); };
    return {number(fields[0]), number(fields[1])};
  }

  // These last until the next command has been answered.
  std::string_view Word(const auto&... pieces) { return words_.emplace_back(Cat(pieces...)); }
  std::string_view Key(const auto&... pieces) { return Word(prefix_, pieces...); }
  std::string_view TableKey(std::string_view table) { return Key("state:", table); }

  void Connect() {
    const Reply format = connection_.emplace(address_, give_up).Ask({"HGET", Key("head"), "format"});
    // The first commit sets it.
    if (format->type != REDIS_REPLY_NIL) CheckFormat(TextOf(format.get()));
  }

  Reply Ask(std::span<const Command> commands) {
    if (!connection_) Connect();
    Reply reply = connection_->Ask(commands);
    words_.clear();
    return reply;
  }

  // Their replies follow that of the head.
  Reply WithHead(std::vector<Command> commands, Head& head) {
    commands.insert(commands.begin(), {Command{"MULTI"}, Command{"HMGET", Key("head"), "version", "stamp"}});
    commands.push_back({"EXEC"});
    Reply reply = Ask(commands);
    head = HeadOf(ItemsOf(ItemsOf(reply.get())[0]));
    return reply;
  }

  Lease Run(std::string_view script, std::string_view lease, int64_t token, milliseconds time, const Command& keys,
            const Command& words) {
    Command eval = {"EVAL",
                    Word(kPrelude, script),
                    Word(4 + keys.size()),
                    Key("head"),
                    Key("lease:", lease),
                    Key("queue:", lease),
                    Key("asked:", lease)};
    eval.insert(eval.end(), keys.begin(), keys.end());
    eval.insert(eval.end(), {Word(token), Word(time.count()), Word(kAskerTime.count()), Word(kPlaceTime.count())});
    eval.insert(eval.end(), words.begin(), words.end());
    const Reply reply = Ask({&eval, 1});
    const auto fields = ItemsOf(reply.get());
    return {fields[0]->integer != 0, fields[1]->integer != 0, HeadOf(fields.subspan(2))};
  }

  const Address address_;
  const std::string prefix_;
  std::optional<Connection> connection_;
  std::deque<std::string> words_;
};

}  // namespace
}  // namespace redis

std::shared_ptr<const SharedStore> RedisStore(std::string url, std::string name) {
  const auto connect = [address = redis::ParseUrl(url)](const std::string& store) {
    return std::make_unique<redis::Database>(address, store);
  };
  return std::make_shared<SharedStore>("redis", std::move(url), std::move(name), connect);
}

}  // namespace trident
