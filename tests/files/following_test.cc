#include <fstream>

#include "tests/files/support.h"

namespace trident::files {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// The parameter says whether the source is opened anew before each read, as if the server had been down.
class FollowingTest : public FilesTest, public testing::WithParamInterface<bool> {
 protected:
  void Follow(const std::string& pattern, Schema fields = {}) { options_ = {Path(pattern), std::move(fields), true}; }

  Lines News() {
    if (reading_ == nullptr || GetParam()) {
      reading_ = std::make_unique<Reading>(options_, Opening{reading_ == nullptr ? "" : reading_->position, false});
    }
    return reading_->Drain(2);
  }

  void Remove(const std::string& name) const { std::filesystem::remove(Path(name)); }

  FileSourceOptions options_{Path("app.log"), {}, true};
  std::unique_ptr<Reading> reading_;
};

INSTANTIATE_TEST_SUITE_P(RunningOrRestarted, FollowingTest, testing::Bool());

TEST_P(FollowingTest, ALineCountsOnceItsNewlineHasCome) {
  EXPECT_THAT(News(), IsEmpty());
  Put("app.log", "a");
  EXPECT_THAT(News(), IsEmpty());
  Append("app.log", "b\nc\r");
  EXPECT_EQ(News(), Rows({"ab"}));
  Append("app.log", "\n");
  EXPECT_EQ(News(), Rows({"c"}));
  EXPECT_FALSE(reading_->ended);
}

TEST_P(FollowingTest, ARenamedFileIsReadToItsEnd) {
  Put("app.log", "a\n");
  EXPECT_EQ(News(), Rows({"a"}));
  Append("app.log", "b\n");
  Move("app.log", "old");
  Put("app.log", "a\nc\n");
  EXPECT_EQ(News(), Rows({"b", "a", "c"}));
  Append("old", "late\n");
  EXPECT_EQ(News(), Rows({"late"}));
}

TEST_P(FollowingTest, CopyAndTruncateLosesAndRepeatsNothing) {
  for (const char* pattern : {"app.log", "app.log*"}) {
    Follow(pattern);
    reading_ = nullptr;
    Put("app.log", "a\n");
    EXPECT_EQ(News(), Rows({"a"}));
    Append("app.log", "b\n");
    Put("app.log.1", Get("app.log"));
    EXPECT_EQ(News(), Rows({"b"}));
    Append("app.log.1", "c\n");
    Put("app.log", "longer than before\n");
    EXPECT_EQ(News(), Rows({"c", "longer than before"}));
    Remove("app.log.1");
  }
}

TEST_P(FollowingTest, ACopyThatLacksTheLastLinesIsNotReadAgain) {
  Follow("app.log*");
  const std::string line(2000, 'a');
  Put("app.log", line + "\nb\n");
  EXPECT_EQ(News(), Rows({line, "b"}));
  Put("app.log.1", line + "\n");
  Put("app.log", "c\n");
  EXPECT_EQ(News(), Rows({"c"}));
  EXPECT_THAT(News(), IsEmpty());
}

TEST_P(FollowingTest, SeveralRotationsAtOnceLoseNothing) {
  Put("app.log", "a\n");
  EXPECT_EQ(News(), Rows({"a"}));
  Put("app.log.2.gz", Compressed(".gz", "a\nb\n"));
  Remove("app.log");
  Put("app.log.1", "c\n");
  Put("app.log", "d\n");
  EXPECT_EQ(News(), Rows({"b", "c", "d"}));
}

TEST_P(FollowingTest, SeveralRenamesAtOnceLoseNothing) {
  Put("app.log", "a\n");
  EXPECT_EQ(News(), Rows({"a"}));
  Append("app.log", "b\n");
  Move("app.log", "app.log.2");
  Put("app.log.1", "c\n");
  Put("app.log", "d\n");
  EXPECT_EQ(News(), Rows({"b", "c", "d"}));
}

TEST_P(FollowingTest, GenerationsThatAGlobMatchesAreReadOnceAndOldestFirst) {
  Follow("app.log*");
  Put("app.log.1", "a\n");
  Put("app.log", "b\n");
  EXPECT_EQ(News(), Rows({"a", "b"}));
  Put("app.log.2.gz", Compressed(".gz", "a\n"));
  Move("app.log", "app.log.1");
  Put("app.log", "c\n");
  EXPECT_EQ(News(), Rows({"c"}));
}

TEST_P(FollowingTest, AFileThatAnEditorSavesAgainGoesOn) {
  Put("app.log", "a\n");
  EXPECT_EQ(News(), Rows({"a"}));
  Put("new", "a\nb\n");
  Move("new", "app.log");
  EXPECT_EQ(News(), Rows({"b"}));
}

TEST_P(FollowingTest, ATruncatedFileStartsAgain) {
  Put("app.log", "a\nb\n");
  EXPECT_EQ(News(), Rows({"a", "b"}));
  Put("app.log", "c\n");
  EXPECT_EQ(News(), Rows({"c"}));
  EXPECT_THAT(reading_->log, ElementsAre(HasSubstr("after line 2")));
}

TEST_P(FollowingTest, NewFilesAreReadEvenIfTheyAreAlike) {
  Follow("in/*/*.csv", {{"a", Type::kInt}});
  EXPECT_THAT(News(), IsEmpty());
  for (int i = 0; i < 100; ++i) Put("in/x/part-" + std::to_string(i) + ".csv", "b,a\n0,1\n");
  EXPECT_EQ(News(), Lines(100, "[1]"));
  Remove("in/x/part-0.csv");
  Put("in/y/1.csv", "Title\n");
  EXPECT_THAT(News(), IsEmpty());
  Append("in/y/1.csv", "a;b\n2;\"x\n");
  Append("in/x/part-50.csv", "0,3\n");
  EXPECT_THAT(News(), ElementsAre("[3]"));
  Append("in/y/1.csv", "\"\n");
  EXPECT_THAT(News(), ElementsAre("[2]"));
}

TEST_P(FollowingTest, ABatchIsReplayedFromWhereItsRowsAreNow) {
  Put("app.log", "a\nb\n");
  Reading first(options_, {.job = false});
  first.Next(10);
  Append("app.log", "c\n");
  Move("app.log", "app.log.1");
  Put("app.log", "d\n");
  Reading again(options_, {.job = false});
  EXPECT_EQ(again.Read(*again.source->Replay(first.range)), Rows({"a", "b"}));
  EXPECT_EQ(again.Drain(), Rows({"c", "d"}));
}

TEST_P(FollowingTest, AFileThatCameDuringABacklogIsNotKeptWaiting) {
  Follow("*.log");
  Put("1.log", "a\nb\n");
  Reading reading(options_, {.job = false});
  EXPECT_EQ(reading.Next(2), Rows({"a", "b"}));
  Put("2.log", "c\n");
  EXPECT_EQ(reading.Next(2), Rows({"c"}));
}

TEST_P(FollowingTest, ChangesWakeTheStream) {
  Follow("logs/app.log");
  EXPECT_THAT(News(), IsEmpty());
  std::filesystem::create_directory(Path("logs"));
  reading_->AwaitWake();
  EXPECT_THAT(News(), IsEmpty());
  for (const char* line : {"a", "b"}) {
    std::ofstream(Path("logs/app.log"), std::ios::app) << line << '\n';
    reading_->AwaitWake();
    EXPECT_EQ(News(), Rows({line}));
  }
}

}  // namespace
}  // namespace trident::files
