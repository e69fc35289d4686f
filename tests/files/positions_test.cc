// Chunks, restarts, partitions and pipes.
#include <sys/stat.h>

#include <fstream>
#include <future>
#include <thread>

#include "tests/files/support.h"

namespace trident::files {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

class PositionsTest : public FilesTest {
 protected:
  // CSV with blank rows and quoted line breaks. Adds its rows to `rows_`.
  std::string Csv(size_t rows, size_t padding = 0) {
    std::string text = "n,text\n";
    for (size_t row = 0; row < rows; ++row) {
      const std::string n = std::to_string(rows_.size());
      text += n + ",\"a\n" + std::string(padding, ' ') + "\"\n" + (row % 7 == 0 ? "\n" : "");
      rows_.push_back("[" + n + "]");
    }
    return text;
  }

  FileSourceOptions Options(const std::string& name) const { return {Path(name), {{"n", Type::kInt}}}; }

  Lines rows_;
};

TEST_F(PositionsTest, ChunksAreExactAndEachCanBeResumedAndReplayed) {
  Put("1.csv", Csv(450, 200));
  Put("2.csv.gz", Compressed(".gz", Csv(450, 200)));
  Put("3.csv.zst", Compressed(".zst", Csv(50)));
  for (const bool job : {true, false}) {
    std::string position;
    for (size_t first = 0; first < rows_.size(); first += 100) {
      const Lines chunk(rows_.begin() + first, rows_.begin() + std::min(first + 100, rows_.size()));
      Reading reading(Options("*"), {position, job});
      ASSERT_EQ(reading.Next(100), chunk);
      Reading again(Options("*"), {position, job});
      EXPECT_EQ(again.Read(*again.source->Replay(reading.range)), chunk);
      EXPECT_EQ(again.Drain(), Lines(rows_.begin() + first + chunk.size(), rows_.end()));
      EXPECT_TRUE(again.ended);
      EXPECT_EQ(again.progress.done, again.progress.total);
      position = reading.position;
    }
  }
}

TEST_F(PositionsTest, LineNumbersGoOnAfterARestart) {
  Reading first({Put("a.csv", "n\n1\n\n2\nx\n"), {{"n", Type::kInt}}});
  first.Next(2);
  EXPECT_THAT(Reading(Options("a.csv"), {first.position}).Next().at(0), testing::StartsWith("a.csv:5:"));
}

TEST_F(PositionsTest, AWholeInputComesInWavesAndCanBeRewound) {
  Put("a.csv", Csv(30'000, 1000));
  Reading reading(Options("a.csv"));
  const auto batch = reading.source->Next(kWholeInput).batch;
  EXPECT_GT(batch->NextMorsels(), 1);
  EXPECT_LT(reading.progress.done, reading.progress.total);
  EXPECT_EQ(reading.Read(*batch), rows_);
  EXPECT_THAT(Reading(Options("a.csv"), {reading.position}).Next(), IsEmpty());
}

TEST_F(PositionsTest, PartitionsGiveEveryRowOnce) {
  Put("1.csv", Csv(300));
  Put("2.csv.gz", Compressed(".gz", Csv(40)));
  Put("3.csv", "");
  Put("4.csv", Csv(3));
  for (const size_t partitions : {2, 3, 7, 64}) {
    Lines all;
    for (size_t partition = 0; partition < partitions; ++partition) {
      Reading first(Options("*"), {.partition = partition, .partitions = partitions});
      const Lines start = first.Next(2);
      const Lines rest = Reading(Options("*"), {first.position, true, partition, partitions}).Next();
      all.insert(all.end(), start.begin(), start.end());
      all.insert(all.end(), rest.begin(), rest.end());
      EXPECT_LT(rest.size(), 2 * rows_.size() / partitions + 40);
    }
    EXPECT_EQ(all, rows_) << partitions;
  }
}

TEST_F(PositionsTest, AJobNoticesAChangedInput) {
  const std::vector<std::function<void()>> changes = {
      [&] { Append("1.txt", "d\n"); },
      [&] { Put("2.txt", "d\n"); },
      [&] {
        const auto time = std::filesystem::last_write_time(Path("1.txt"));
        std::filesystem::last_write_time(Put("1.txt", "x\nb\nc\n"), time);
      },
  };
  for (const auto& change : changes) {
    Put("1.txt", "a\nb\nc\n");
    Reading first({Path("*.txt")});
    first.Next(1);
    change();
    EXPECT_THAT([&] { Reading({Path("*.txt")}, {first.position}).Next(); }, ThrowsMessage<Error>(HasSubstr("changed")));
  }
}

TEST_F(PositionsTest, AFileThatIsTruncatedWhileAJobReadsItIsAnError) {
  Put("a.csv", Csv(2000, 1000));
  Reading reading(Options("a.csv"));
  reading.Next(1);
  Put("a.csv", "");
  EXPECT_THAT([&] { reading.Drain(); }, ThrowsMessage<Error>(HasSubstr("truncated")));
}

TEST_F(PositionsTest, AStreamGoesOnWithWhatHasBeenAdded) {
  Put("1.txt", "a\nb");
  Reading first({Path("*.txt")}, {.job = false});
  EXPECT_EQ(first.Drain(), Rows({"a", "b"}));
  Append("1.txt", "\nc\n");
  Put("0.txt", "d");
  EXPECT_EQ(Reading({Path("*.txt")}, {first.position, false}).Drain(), Rows({"c", "d"}));
}

TEST_F(PositionsTest, APipeGivesItsHeaderAndThenItsRowsAsTheyCome) {
  mkfifo(Path("pipe").c_str(), 0600);
  std::promise<void> seen;
  const std::jthread writer([&] {
    std::ofstream pipe(Path("pipe"));
    pipe << "a,b\n1,2\n3," << std::flush;
    seen.get_future().wait();
    pipe << "4";
  });
  Reading reading({.path = Path("pipe"), .text = {.format = FileFormat::kCsv}}, {.job = false});
  EXPECT_EQ(reading.Next(100), Lines{R"(["1","2"])"});
  seen.set_value();
  EXPECT_EQ(reading.Drain(), Lines{R"(["3","4"])"});
}

TEST_F(PositionsTest, ALongPipeIsNotReadTwice) {
  mkfifo(Path("pipe.csv").c_str(), 0600);
  const std::string text = Csv(6000, 1000);
  const std::jthread writer([&] { std::ofstream(Path("pipe.csv")) << text; });
  Reading reading(Options("pipe.csv"));
  const auto batch = reading.source->Next(kWholeInput).batch;
  EXPECT_EQ(reading.Read(*batch), rows_);
  EXPECT_THAT([&] { reading.Read(*batch); }, ThrowsMessage<Error>(HasSubstr("twice")));
}

}  // namespace
}  // namespace trident::files
