// What the sink does with the batches that a crash makes it see again.
#include <gmock/gmock.h>

#include <fstream>

#include "tests/temp_folder.h"
#include "trident/connectors/sql/database.h"
#include "trident/error.h"
#include "trident/sql.h"

namespace trident::sql {
namespace {

class SqlSinkTest : public testing::Test {
 protected:
  SqlSinkTest() {
    std::ofstream(folder_.path() / "db").close();
    db_ = Connect(url(), {});
    db_->Run("CREATE TABLE t (word TEXT)");
    db_->Run("INSERT INTO t VALUES ('old')");
  }

  std::string url() const { return "sqlite:" + (folder_.path() / "db").string(); }
  Names Words() const { return FirstTexts(db_->Execute("SELECT word FROM t", {})); }

  std::unique_ptr<StreamSink> Open(SqlMode mode, std::string saved = "") const {
    return SqlSink({url(), "t", mode}).open({.saved = std::move(saved), .job = true, .durable = true}, {{"word"}});
  }

  // Each batch comes from a new process.
  std::string Write(SqlMode mode, std::string_view writer, uint64_t id, const char* word) const {
    const std::unique_ptr<StreamSink> sink = Open(mode);
    TableBuilder rows(Schema{{"word"}});
    rows.Add({word});
    sink->Begin({id, writer});
    sink->Write(std::move(rows).Finish().chunk());
    return sink->Commit();
  }

 private:
  TempFolder folder_;
  std::unique_ptr<Database> db_;
};

TEST_F(SqlSinkTest, AppendPassesOverABatchThatItHas) {
  Write(SqlMode::kAppend, "one", 1, "a");
  Write(SqlMode::kAppend, "one", 1, "a");
  Write(SqlMode::kAppend, "two", 1, "b");
  Write(SqlMode::kAppend, "one", 2, "c");
  EXPECT_EQ(Words(), (Names{"old", "a", "b", "c"}));
}

TEST_F(SqlSinkTest, ReplaceRedoesABatchAndFinishesOnce) {
  Write(SqlMode::kReplace, "one", 1, "a");
  Write(SqlMode::kReplace, "one", 2, "lost");
  const std::string saved = Write(SqlMode::kReplace, "one", 2, "b");
  EXPECT_EQ(Words(), Names{"old"});
  for (int finish = 0; finish < 2; ++finish) {
    Open(SqlMode::kReplace, saved)->Finish();
    EXPECT_EQ(Words(), (Names{"a", "b"}));
  }
}

TEST_F(SqlSinkTest, ALaterReplaceTakesOverFromAnUnfinishedOne) {
  const std::string first = Write(SqlMode::kReplace, "one", 1, "a");
  const std::string second = Write(SqlMode::kReplace, "two", 1, "b");
  const auto refused = testing::ThrowsMessage<Error>(testing::HasSubstr("another run"));
  EXPECT_THAT([&] { Write(SqlMode::kReplace, "one", 2, "c"); }, refused);
  EXPECT_THAT([&] { Open(SqlMode::kReplace, first)->Finish(); }, refused);
  Open(SqlMode::kReplace, second)->Finish();
  EXPECT_EQ(Words(), Names{"b"});
}

}  // namespace
}  // namespace trident::sql
