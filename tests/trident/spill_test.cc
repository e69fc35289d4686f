// A job under a tiny memory limit gives the rows that it gives without one, in the same order.
#include <gmock/gmock.h>
#include <sys/resource.h>

#include <csignal>
#include <filesystem>
#include <random>

#include "tests/temp_folder.h"
#include "trident/data/rows.h"
#include "trident/topology.h"

namespace trident::testing {
namespace {

using ::testing::HasSubstr;
using Lines = std::vector<std::string>;
using Steps = std::function<Stream(const Stream& rows)>;

constexpr size_t kLimit = size_t{1} << 20;

// In morsels that are small beside the limit, as a file's are beside a real one.
class SmallMorsels final : public SourceBatch {
 public:
  explicit SmallMorsels(Table rows) : rows_(std::move(rows)), slicers_((rows_.size() + kRows - 1) / kRows) {}

  void Rewind() override { given_ = false; }
  size_t NextMorsels() override { return std::exchange(given_, true) ? 0 : slicers_.size(); }
  Chunk Read(const Morsel& morsel) override {
    return slicers_[morsel.number](rows_.chunk(), morsel.number * kRows, kRows);
  }
  std::string position() const override { return "end"; }

 private:
  static constexpr size_t kRows = 400;

  Table rows_;
  std::vector<Slicer> slicers_;
  bool given_ = false;
};

SourceSpec SourceOf(const Table& table) {
  struct Once final : StreamSource {
    explicit Once(Table rows) : rows(std::move(rows)) {}
    Poll Next(size_t /*max_rows*/) override { return {std::make_unique<SmallMorsels>(rows), true}; }
    Table rows;
  };
  return {.type = "table",
          .description = "a table",
          .schema = [table] { return table.schema(); },
          .finite = true,
          .open = [table](const SourceContext&, const Schema&) { return std::make_unique<Once>(table); }};
}

SinkSpec SinkInto(Lines& lines) {
  struct Noting final : StreamSink {
    explicit Noting(Lines& lines) : lines(lines) {}
    void Write(const Chunk& rows) override {
      for (size_t row = 0; row < rows.rows; ++row) {
        std::string& line = lines.emplace_back();
        for (const Column& column : rows.columns) line += ToJson(column[row]) + ' ';
      }
    }
    Lines& lines;
  };
  return {.description = "lines",
          .delivery = Delivery::kAtLeastOnce,
          .open = [&lines](const SinkContext&, const Schema&) { return std::make_unique<Noting>(lines); }};
}

// `key` has values of several types; a share `hot` of the rows have one and the same. `few` has many ties, and `serial`
// none. Each name ends in `suffix`.
Table RandomRows(unsigned seed, size_t rows, size_t keys, double hot, const std::string& suffix = "") {
  std::mt19937 random(seed);
  TableBuilder table({{"key" + suffix},
                      {"few" + suffix, Type::kInt},
                      {"text" + suffix, Type::kString},
                      {"serial" + suffix, Type::kInt}});
  for (size_t row = 0; row < rows; ++row) {
    const size_t n = std::bernoulli_distribution(hot)(random) ? keys : random() % keys;
    const Row kinds = {n, "a key that is longer than most " + std::to_string(n), Value::List({n, "x"}), 0.5 * n};
    table.Add({n == 0 ? Value() : kinds[n % kinds.size()], random() % 20 == 0 ? ValueView() : ValueView(random() % 40),
               std::string(random() % 24, 'a') + std::to_string(random() % 500), row});
  }
  return std::move(table).Finish();
}

absl::StatusOr<Lines> RunJob(const Table& input, const Steps& steps, size_t limit, size_t threads) {
  Engine engine({.threads = threads, .max_memory_bytes = limit, .chunk_rows = 64, .morsel_rows = 128});
  Lines lines;
  Topology topology;
  steps(topology.NewJobStep("job", SourceOf(input))).Sink(SinkInto(lines));
  const std::shared_ptr<CompiledTopology> compiled = *topology.Compile(engine);
  EXPECT_TRUE(compiled->Load().ok());
  const std::unique_ptr<StreamRunner> runner = *compiled->NewRunner("job", {.no_retries = true});
  runner->Start();
  if (absl::Status outcome = runner->Await(); !outcome.ok()) return outcome;
  return lines;
}

class Spilling : public ::testing::Test {
 protected:
  Spilling() { setenv("TMPDIR", folder_.c_str(), 1); }
  ~Spilling() override {
    setenv("TMPDIR", folder_.parent_path().c_str(), 1);
    EXPECT_TRUE(std::filesystem::is_empty(folder_));
  }

  void Check(const Table& input, const Steps& steps, size_t limit = kLimit) {
    // Without its folder a job that spills fails, and one that does not is none the worse.
    std::filesystem::remove(folder_);
    const absl::StatusOr<Lines> expected = RunJob(input, steps, SIZE_MAX / 64, 1);
    EXPECT_THAT(RunJob(input, steps, limit, 1).status().ToString(), HasSubstr("cannot be spilled to"));
    std::filesystem::create_directory(folder_);
    ASSERT_TRUE(expected.ok() && !expected->empty()) << expected.status();
    for (const size_t threads : {1, 3}) {
      const absl::StatusOr<Lines> lines = RunJob(input, steps, threads == 1 ? limit : 2 * limit, threads);
      ASSERT_TRUE(lines.ok()) << threads << " threads: " << lines.status();
      ASSERT_EQ(lines->size(), expected->size()) << threads << " threads";
      const auto [got, wanted] = std::ranges::mismatch(*lines, *expected);
      ASSERT_TRUE(got == lines->end()) << threads << " threads: " << *got << "in place of " << *wanted;
    }
  }

  // With keys that are spread, and with one that has half of the rows.
  void Check(const Steps& steps) {
    Check(RandomRows(1, 50'000, 30'000, 0), steps);
    Check(RandomRows(2, 70'000, 100'000, 0.5), steps);
  }

  TempFolder temporary_;
  const std::filesystem::path& folder_ = temporary_.path();
};

TEST_F(Spilling, SortsStably) {
  Check([](const Stream& rows) { return rows.Sort({"few"}, Order::kDescending); });
  Check([](const Stream& rows) { return rows.Sort({"key", "text"}); });
  Check([](const Stream& rows) {
    return rows.Sort({"text"}, [](Tuple a, Tuple b) { return a[0].text().size() < b[0].text().size(); });
  });
}

TEST_F(Spilling, TakesTheFirstOfMany) {
  Check([](const Stream& rows) { return rows.FirstN(20'000, {"few"}); });
  Check([](const Stream& rows) { return rows.FirstN(40'000); });
}

TEST_F(Spilling, GroupsInAnyOrder) {
  const Steps summary = [](const Stream& rows) {
    return rows.GroupBy({"key"}).ChainedAggregate({{{}, Count(), {"n"}},
                                                   {{"few"}, Avg(), {"mean"}},
                                                   {{"text"}, Max(), {"most"}},
                                                   {{"text"}, CountDistinct(), {"kinds"}}});
  };
  Check(RandomRows(1, 50'000, 30'000, 0), summary);
  // The set of the key that has half of the rows takes 500 KB as it grows, which must fit in half of the limit.
  Check(RandomRows(2, 70'000, 100'000, 0.5), summary, kLimit * 5 / 4);
  Check([](const Stream& rows) { return rows.Distinct({"key", "few"}); });
  Check([](const Stream& rows) { return rows.Aggregate({"key"}, CountDistinct(), {"n"}); });
  Check([](const Stream& rows) { return rows.GroupBy({"few"}).Aggregate({"key"}, CountDistinct(), {"n"}); });
}

TEST_F(Spilling, GivesEachKeyItsRowsInOrder) {
  const Steps collect = [](const Stream& rows) {
    return rows.GroupBy({"key"}).Aggregate({"text"}, Collect(), {"all"});
  };
  Check(RandomRows(3, 50'000, 30'000, 0), collect);
  // So few groups that it is they which grow, and not their number.
  Check(RandomRows(4, 80'000, 150, 0), collect);
  const auto chain = [](int64_t& hash, int64_t serial) { hash = (hash * 31 + serial) % 1'000'003; };
  const auto some = [](int64_t& hash, Emitter<int64_t>& emit) {
    for (int64_t i = 0; i < hash % 3; ++i) emit.Emit(hash + i);
  };
  Check([&](const Stream& rows) {
    return rows.GroupBy({"key"}).Aggregate({"serial"}, GeneralAggregator([] { return int64_t{1}; }, chain, some),
                                           {"h"});
  });
}

TEST_F(Spilling, Joins) {
  for (const JoinType type : {JoinType::kInner, JoinType::kLeft, JoinType::kRight, JoinType::kFull}) {
    const auto with = [type](const Table& other) -> Steps {
      return [=](const Stream& rows) { return rows.Join(rows.Read(SourceOf(other)), {"key"}, {type, {"key2"}}); };
    };
    Check(RandomRows(5, 20'000, 25'000, 0), with(RandomRows(6, 30'000, 20'000, 0, "2")));
    // The rows of one key alone do not fit.
    Check(RandomRows(7, 5000, 9000, 0.0008), with(RandomRows(8, 30'000, 9000, 0.7, "2")));
  }
}

TEST_F(Spilling, JoinsKeysOfDifferentTypes) {
  Check(RandomRows(9, 20'000, 9, 0), [other = RandomRows(10, 30'000, 50'000, 0, "2")](const Stream& rows) {
    return rows.Join(rows.Read(SourceOf(other)), {"serial"}, {JoinType::kFull, {"key2"}}).Project({"serial", "text2"});
  });
}

TEST_F(Spilling, SharesTheLimitBetweenSteps) {
  const auto steps = [](const Stream& rows) {
    const Stream counts = rows.GroupBy({"key"}).Aggregate(Count(), {"n"});
    return rows.Join(counts, {"key"}).Sort({"n"}).Distinct({"text", "n", "few"});
  };
  Check(RandomRows(11, 80'000, 60'000, 0.1), steps, 2 * kLimit);
}

TEST_F(Spilling, SaysThatTheDiskIsFull) {
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit small{100'000, before.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  const absl::Status outcome =
      RunJob(RandomRows(12, 50'000, 9, 0), [](const Stream& rows) { return rows.Sort({"few"}); }, kLimit, 2).status();
  setrlimit(RLIMIT_FSIZE, &before);
  static_cast<void>(std::signal(SIGXFSZ, handler));
  EXPECT_TRUE(absl::IsResourceExhausted(outcome));
  EXPECT_THAT(outcome.ToString(), HasSubstr(folder_.string() + "\": File too large; set TMPDIR"));
}

}  // namespace
}  // namespace trident::testing
