#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmath>
#include <thread>

#include "tests/files/support.h"

namespace trident::files {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

Table Words(const Lines& words) {
  TableBuilder table({{"word", Type::kString}});
  for (const std::string& word : words) table.Add({word});
  return std::move(table).Finish();
}

// As a runner does, it has a new sink commit a batch of no rows. Destroying it is as good as a crash.
struct Writing {
  Writing(const FileSinkOptions& options, SinkContext given, const Schema& schema = Words({}).schema())
      : context(std::move(given)), sink(FileSink(options).open(context, schema)), saved(context.saved) {
    if (saved.empty()) Commit(Table(schema, std::vector<Column>(schema.size()), 0, nullptr));
  }

  std::string Commit(const Table& rows) {
    sink->Begin({});
    sink->Write(rows.chunk());
    return saved = sink->Commit();
  }
  std::string Commit(const Lines& words) { return Commit(Words(words)); }

  SinkContext context;
  std::unique_ptr<StreamSink> sink;
  std::string saved;
};

SinkContext Job(std::string saved = "") { return {.saved = std::move(saved), .job = true, .durable = true}; }
SinkContext Stream(std::string saved = "") { return {.saved = std::move(saved), .durable = true}; }

class WritingTest : public FilesTest {
 protected:
  std::string Written(const std::string& name, const Table& rows, std::optional<FileFormat> format = {}) {
    Writing writing({Path(name), format}, Job(), rows.schema());
    writing.Commit(rows);
    writing.sink->Finish();
    return Get(name);
  }

  // Too many to be held back until the commit.
  const Lines many_ = Lines(20'000, "lost");
};

TEST_F(WritingTest, EachFormatSpellsItsValues) {
  TableBuilder builder({{"a b"}, {"n"}});
  builder.Add({"x\t\"é\"", -2.0});
  builder.Add({nullptr, nullptr});
  builder.Add({Value::List({1, "y"}), NAN});
  builder.Add({"=1", -3});
  const Table rows = std::move(builder).Finish();
  EXPECT_EQ(Written("o.csv", rows), "a b,n\n\"x\t\"\"é\"\"\",-2.0\n\"\",\n\"[1,\"\"y\"\"]\",NaN\n'=1,-3\n");
  EXPECT_EQ(Written("o.tsv", rows), "a b\tn\n\"x\t\"\"é\"\"\"\t-2.0\n\"\"\t\n\"[1,\"\"y\"\"]\"\tNaN\n'=1\t-3\n");
  EXPECT_EQ(Written("o.txt", rows), R"({"a b":"x\t\"é\"","n":-2.0}
{"a b":null,"n":null}
{"a b":[1,"y"],"n":null}
{"a b":"=1","n":-3}
)");
  EXPECT_EQ(Written("o.txt", rows, FileFormat::kTable),
            "a b         n\nx\\t\"é\"   -2.0\nnull     null\n[1,\"y\"]  null\n=1         -3\n");
  EXPECT_EQ(Written("o.txt", Words({"=a", ""})), "=a\n\n");
  EXPECT_THROW(FileSink({"o", FileFormat::kLines}).check(rows.schema()), Error);
}

TEST_F(WritingTest, NoTextBecomesAFormulaAndAllComesBack) {
  const Lines words = {"=1",   "'=1", "''+a", "-5", "'-5", "-1+1", "+",     "@x",
                       "\t=1", " =1", " a",   "  ", "",    "'",    "a\r\nb"};
  EXPECT_EQ(Written("o.csv", Words(words)),
            "word\n'=1\n''=1\n'''+a\n-5\n'-5\n'-1+1\n'+\n'@x\n\"'\t=1\"\n' =1\n\" a\"\n\"  \"\n\"\"\n'\n\"a\r\nb\"\n");
  for (const char* name : {"o.csv", "o.tsv", "o.jsonl", "o.csv.gz", "o.jsonl.zst"}) {
    Written(name, Words(words));
    EXPECT_EQ(ReadAll({.path = Path(name)}), Rows(words)) << name;
  }
}

TEST_F(WritingTest, AJobsOutputAppearsWholeThroughRestarts) {
  chmod(Put("o.csv", "old").c_str(), 0640);
  std::string saved;
  {
    Writing first({Path("o.csv")}, Job());
    saved = first.Commit({"a"});
    first.Commit({"lost"});
  }
  Writing second({Path("o.csv")}, Job(saved));
  second.sink->Begin({});
  second.sink->Write(Words(many_).chunk());
  second.sink->Abort();
  saved = second.Commit({"b"});
  EXPECT_EQ(Get("o.csv"), "old");
  for (int attempt = 0; attempt < 2; ++attempt) Writing({Path("o.csv")}, Job(saved)).sink->Finish();
  EXPECT_EQ(Get("o.csv"), "word\na\nb\n");
  EXPECT_THAT(Names(), ElementsAre("o.csv"));
  EXPECT_EQ(std::filesystem::status(Path("o.csv")).permissions(), std::filesystem::perms(0640));
}

TEST_F(WritingTest, AJobThatCannotBeResumedLeavesNothing) {
  Put("o.csv", "old");
  Writing({Path("o.csv")}, {.job = true}).Commit({"a"});
  Writing({Path("o.csv")}, Job()).Commit(Lines());
  EXPECT_THAT(Names(), ElementsAre("o.csv"));
  EXPECT_EQ(Get("o.csv"), "old");
}

TEST_F(WritingTest, AJobNoticesThatItsRowsAreGone) {
  const std::string saved = Writing({Path("o.csv")}, Job()).Commit({"a"});
  std::filesystem::remove(Path(Names().at(0)));
  EXPECT_THAT([&] { Writing({Path("o.csv")}, Job(saved)).Commit({"b"}); }, ThrowsMessage<Error>(HasSubstr("gone")));
  EXPECT_THAT([&] { Writing({Path("o.csv")}, Job(saved)).sink->Finish(); }, ThrowsMessage<Error>(HasSubstr("gone")));
}

TEST_F(WritingTest, NoRowsStillMakeAFile) {
  EXPECT_EQ(Written("new/o.csv", Words({})), "word\n");
  EXPECT_EQ(Written("o.txt.gz", Words({})), Compressed(".gz", ""));
}

TEST_F(WritingTest, LinksAndPipesStayWhatTheyAre) {
  std::filesystem::create_symlink(Put("real.txt", "old"), Path("link.txt"));
  Written("link.txt", Words({"a"}));
  EXPECT_EQ(Get("real.txt"), "a\n");
  mkfifo(Path("pipe").c_str(), 0600);
  const std::jthread writer([&] { Writing({Path("pipe")}, Job()).Commit({"b"}); });
  EXPECT_EQ(Get("pipe"), "b\n");
}

TEST_F(WritingTest, APipeNeitherHoldsUpAStopNorEndsTheProcess) {
  mkfifo(Path("pipe").c_str(), 0600);
  const SinkContext stopping{.job = true, .stopping = [] { return true; }};
  const auto fails = [&](Writing& writing, const Lines& words, const char* cause) {
    EXPECT_THAT([&] { writing.Commit(words); }, ThrowsMessage<Error>(HasSubstr(cause)));
  };
  Writing unread({Path("pipe")}, stopping);
  fails(unread, {"a"}, "writing was stopped");

  const int reader = open(Path("pipe").c_str(), O_RDONLY | O_NONBLOCK);
  Writing writing({Path("pipe")}, stopping);
  fails(writing, {std::string(size_t{2} << 20, 'a')}, "writing was stopped");
  close(reader);
  fails(writing, {"a"}, "Broken pipe");
}

TEST_F(WritingTest, PartitionsEndUpInOneFile) {
  const auto run = [&](const std::string& name, size_t partition, const Lines& words) {
    Writing writing({Path("o.csv.gz")},
                    {.job = true, .durable = true, .partition = partition, .partitions = 3, .run = name});
    writing.Commit(words);
    writing.sink->Finish();
  };
  run("failed", 1, {"stale"});
  run("good", 2, {"c"});
  run("good", 0, {});
  EXPECT_FALSE(std::filesystem::exists(Path("o.csv.gz")));
  run("good", 1, {"b"});
  EXPECT_EQ(ReadAll({.path = Path("o.csv.gz")}), Rows({"b", "c"}));
  EXPECT_EQ(Names().size(), 2);
}

TEST_F(WritingTest, PartsThatCannotBeResumedHaveNoNames) {
  const auto part = [&](size_t partition, const std::string& saved = "") {
    return SinkContext{.saved = saved, .job = true, .partition = partition, .partitions = 2, .run = "run"};
  };
  Writing second({Path("o.csv")}, part(1));
  second.Commit({"b"});
  second.sink->Finish();
  const std::string saved = Writing({Path("o.csv")}, part(0)).Commit({"lost"});
  EXPECT_THAT([&] { Writing({Path("o.csv")}, part(0, saved)).sink->Finish(); },
              ThrowsMessage<Error>(HasSubstr("gone")));

  Writing first({Path("o.csv")}, part(0));
  first.Commit({"a"});
  EXPECT_THAT(Names(), ElementsAre());
  first.sink->Finish();
  EXPECT_EQ(Get("o.csv"), "word\na\nb\n");
  EXPECT_THAT(Names(), ElementsAre("o.csv"));
}

TEST_F(WritingTest, AStreamIsCutBackToItsLastCommit) {
  std::string saved = Writing({Put("o.txt", "before")}, Stream()).saved;
  for (const char* word : {"a", "b"}) {
    Writing({Path("o.txt")}, Stream(saved)).Commit({"lost"});
    Writing writing({Path("o.txt")}, Stream(saved));
    writing.sink->Begin({});
    writing.sink->Write(Words(many_).chunk());
    writing.sink->Abort();
    saved = writing.Commit({word});
    writing.Commit({"lost"});
  }
  const Writing last({Path("o.txt")}, Stream(saved));
  EXPECT_EQ(Get("o.txt"), "before\na\nb\n");
}

TEST_F(WritingTest, AStreamLeavesWhatIsNotItsOwn) {
  std::string saved = Writing({Path("o.csv")}, Stream()).Commit({"a"});
  Append("o.csv", "theirs\n");
  saved = Writing({Path("o.csv")}, Stream(saved)).Commit({"b"});
  Writing({Path("o.csv")}, Stream()).Commit({"another"});
  saved = Writing({Path("o.csv")}, Stream(saved)).Commit({"c"});
  EXPECT_EQ(Get("o.csv"), "word\na\ntheirs\nb\nanother\nc\n");

  Writing({Path("o.csv")}, Stream(saved)).Commit(many_);
  const std::string other(1000, 'x');
  Put("o.csv", other);
  const Writing last({Path("o.csv")}, Stream(saved));
  EXPECT_EQ(Get("o.csv"), other);
}

TEST_F(WritingTest, AStreamStartsAnewAfterRotationAndSharesWithNoOther) {
  Writing writing({Path("o.csv")}, Stream());
  writing.Commit({"a"});
  Move("o.csv", "o.csv.1");
  writing.Commit({"b"});
  EXPECT_EQ(Get("o.csv.1") + Get("o.csv"), "word\na\nword\nb\n");
  EXPECT_THAT([&] { Writing({Path("o.csv")}, Stream()).Commit({"c"}); },
              ThrowsMessage<Error>(HasSubstr("another sink")));
}

TEST_F(WritingTest, StandardOutputHasOneHeader) {
  testing::internal::CaptureStdout();
  Writing writing({"-", FileFormat::kCsv}, Job());
  writing.Commit({"a"});
  writing.Commit({"b"});
  writing.sink->Finish();
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "word\na\nb\n");
}

}  // namespace
}  // namespace trident::files
