// What a job's flow does, from its start to its end.
#include <latch>

#include "tests/jobs/support.h"

namespace trident::testing {
namespace {

Function FailOn(std::vector<int64_t> bad) {
  return [bad = std::move(bad)](int64_t n) {
    if (std::ranges::count(bad, n) != 0) throw Error("bad " + std::to_string(n));
    return n;
  };
}

TEST(Flows, SkipLimitIsExactAtAnyThreadCount) {
  for (const auto& [name, engine] : Variants()) {
    for (const size_t partitions : {1, 4}) {
      for (const uint64_t limit : {5, 3, 2}) {
        SCOPED_TRACE(name + " " + std::to_string(partitions) + " " + std::to_string(limit));
        Written written;
        const Topology topology;
        Job(topology, "j")
            .Step("s", Numbers(1000), {.chunk = 100, .partitions = partitions, .skip_limit = limit})
            .Map({"n"}, FailOn({17, 502, 999}), {"n"})
            .Sink(written.Sink());
        const auto jobs = Serve(topology, {.engine = engine});
        const JobStatus run = Finish(*jobs, {"j"});
        if (limit == 2) {
          EXPECT_THAT(CauseOf(run), HasSubstr("over the skip limit of 2"));
          EXPECT_THAT(CauseOf(Finish(*jobs, {"j"})), HasSubstr("over the skip limit of 2"));
          continue;
        }
        EXPECT_EQ(run.state, RunState::kCompleted) << run.cause;
        EXPECT_EQ(written.Sorted().size(), 997);
        std::vector<std::string> skipped;
        for (const SkippedRow& row : Must(jobs->Skipped(run.id))) {
          skipped.push_back(ToJson(row.row.row) + row.row.cause.substr(row.row.cause.rfind(':')));
        }
        EXPECT_THAT(skipped, ::testing::UnorderedElementsAre(R"({"n":17}: bad 17)", R"({"n":502}: bad 502)",
                                                             R"({"n":999}: bad 999)"));
      }
    }
  }
}

TEST(Flows, ReaderProcessorAndWriterAreCounted) {
  Written written;
  const Topology topology;
  const auto read = [](const ReaderStart& start) -> ReadItem {
    return [n = start.items]() mutable -> Item {
      if (++n == 4) return BadRow{"line 4", "four", "not a number"};
      return n > 10 ? Item() : Row{n};
    };
  };
  Job(topology, "j")
      .Step("s", ItemReader({{"n", Type::kInt}}, read), {.chunk = 3, .skip_limit = 1})
      .Apply(
          ItemProcessor({"n"}, [](int64_t n) { return n % 2 == 0 ? std::optional(n * n) : std::nullopt; }, {"square"}))
      .Sink(written.Sink());
  const StreamCounts counts = Finish(*Serve(topology), {"j"}).steps[0].counts;
  EXPECT_THAT(written.Sorted(), ElementsAre(4, 36, 64, 100));
  EXPECT_THAT((std::array{counts.read, counts.written, counts.filtered, counts.skipped}), ElementsAre(10, 4, 5, 1));
}

TEST(Flows, AChunkIsRetriedUpToItsLimit) {
  for (const size_t retries : {1, 2}) {
    std::atomic<int> failures = 2;
    Written written;
    const Topology topology;
    Job(topology, "j")
        .Step("s", Numbers(10), {.chunk = 4, .on_error = {retries, std::chrono::milliseconds(0), OnError::Then::kFail}})
        .Filter({"n"}, [&](int64_t n) { return n == 5 && failures-- > 0 ? throw Error("flaky") : true; })
        .Sink(written.Sink());
    EXPECT_EQ(Must(RunJob(topology, "j")).state, retries == 2 ? RunState::kCompleted : RunState::kFailed);
    EXPECT_EQ(written.Sorted(), UpTo(retries == 2 ? 10 : 4));
  }
}

TEST(Flows, BranchesRunSideBySideAndARestartRunsOnlyWhatIsLeft) {
  std::latch both(2);
  std::atomic<bool> broken = true;
  Written left, right, after, told;
  const Topology topology;
  const Job job(topology, "j");
  const auto meet = [&](int64_t n) {
    if (n == 0) both.arrive_and_wait();
  };
  const std::vector<JobFlow> branches = job.Split(2);
  branches[0].Step("left", Numbers(9, meet), {.chunk = 2}).Sink(left.Sink());
  branches[1]
      .Step("right", Numbers(9, meet), {.chunk = 2})
      .Filter({"n"}, [&](int64_t n) { return n == 5 && broken ? throw Error("broken") : true; })
      .Sink(right.Sink());
  job.Step("after", Numbers(1)).Sink(after.Sink());
  job.OnFailure().Step("tell", FailureSource()).Project({"step", "cause"}).Sink(told.Sink());
  const auto jobs = Serve(topology);

  for (const size_t attempt : {1, 2}) {
    const JobStatus failed = Finish(*jobs, {"j"});
    EXPECT_EQ(failed.state, RunState::kFailed);
    EXPECT_THAT(StatesOf(failed), ElementsAre("left completed", "right failed", "after waiting", "tell completed"));
    ASSERT_EQ(told.tables().size(), attempt);
  }
  EXPECT_EQ(told.tables()[0].at(0, 0), "right");
  EXPECT_THAT(ToJson(told.tables()[0].at(0, 1)), HasSubstr("broken"));

  broken = false;
  const JobStatus run = Must(jobs->Await(Must(jobs->Restart(1)).id));
  EXPECT_THAT(StatesOf(run), ElementsAre("left completed", "right completed", "after completed"));
  EXPECT_EQ(run.attempts, 3);
  EXPECT_EQ(run.steps[1].counts.read, 9);
  EXPECT_EQ(left.Sorted(), UpTo(9));
  EXPECT_EQ(right.Sorted(), UpTo(9));
  EXPECT_EQ(after.Sorted(), UpTo(1));
}

TEST(Flows, AStateIsReadWholeInChunksAndInPartitions) {
  for (const StepOptions& options : {StepOptions(), {.chunk = 7}, {.partitions = 3}, {.chunk = 2, .partitions = 3}}) {
    for (const int64_t rows : {0, 1, 100}) {
      std::atomic<bool> broken = true;
      Written written;
      Topology topology;
      const Job job(topology, "j");
      job.Step("fill", Numbers(rows), {.chunk = 30})
          .GroupBy({"n"})
          .PersistentAggregate(topology.NewState("s"), {}, Count(), {"times"});
      job.Step("read", StateSource("s"), options)
          .Filter({"n", "times"},
                  [&](int64_t n, int64_t times) {
                    return n == 50 && broken.exchange(false) ? throw Error("once") : times == 1;
                  })
          .Sink(written.Sink());
      const auto jobs = Serve(topology);
      if (rows == 100) {
        EXPECT_THAT(CauseOf(Finish(*jobs, {"j"})), HasSubstr("once"));
      }
      EXPECT_EQ(CauseOf(Finish(*jobs, {"j"})), "OK");
      EXPECT_EQ(written.Sorted(), UpTo(rows));
    }
  }
}

TEST(Flows, RunsOfOneJobHaveTheirOwnWindows) {
  Tap tap;
  Written written;
  const auto define = [&](const Arguments& arguments, const std::string& /*folder*/) {
    const Topology topology;
    Job(topology, "j", {.arguments = arguments})
        .Step("s", arguments.empty() ? tap.Source(10) : Numbers(3), {.chunk = 2})
        .Window({.size = std::chrono::seconds(1), .time = "n"}, {{{}, Count(), {"rows"}}})
        .Project({"rows"})
        .Sink(written.Sink());
    return topology;
  };
  const auto jobs = Serve({});
  jobs->Define(define({}, ""), define);
  const uint64_t slow = Must(jobs->Start({"j"})).id;
  tap.Let(2);
  EXPECT_EQ(CauseOf(Finish(*jobs, {"j", {{"other", "yes"}}})), "OK");
  tap.Open();
  EXPECT_EQ(CauseOf(jobs->Await(slow)), "OK");
  EXPECT_THAT(written.Sorted(), ElementsAre(3, 10));
}

TEST(Flows, AFileIsCheckedBeforeAnythingRuns) {
  const std::string source = "source: {type: sequence, count: 1}";
  const std::string step = source + ", steps: [{sink: {type: log}}]";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"{chunks: 1}", R"(did you mean "chunk"?)"},
      {"{timeout: 1s}", "a job needs `flow`"},
      {"{flow: []}", "it has no steps"},
      {"{flow: [], " + step + "}", "or else `source` and `steps`"},
      {"{flow: [{" + step + "}]}", "needs the key `name`"},
      {"{flow: [{name: a, " + step + "}, {split: [{name: a, " + step + "}]}]}", "the name is taken"},
      {"{flow: [{name: a, " + step + "}, {name: b, " + source + ", steps: [{project: m}]}]}", R"(no field "m")"},
      {"{chunk: 0, " + step + "}", "at least one row"},
      {"{partitions: 0, " + step + "}", "`partitions` is from 1"},
      {"{source: {type: push}, steps: []}", "the source must end"},
      {"{source: {type: state, state: cuonts}, steps: []}", R"(did you mean "counts"?)"},
      {"{schedule: '61 * * * *', " + step + "}", "the minute is from 0 to 59"},
      {"{schedule: {cron: '@daily', zone: Mars/Olympus}, " + step + "}", "no time zone"},
      {"{schedule: '@daily', chunk: '${size}', " + step + "}", R"(the argument "size" has no value)"},
      {"{chunk: '${lenght}', " + step + "}", R"(did you mean "length"?)"},
  };
  for (const auto& [job, cause] : cases) {
    const auto file =
        ParseTopologyFile("arguments: {length: 1}\nstates: {counts: }\njobs:\n  j: " + job, {.path = "t.yaml"});
    const std::string refusal((file.ok() ? CheckJobs(file->topology).status() : file.status()).message());
    EXPECT_THAT(refusal, ::testing::AllOf(::testing::StartsWith("t.yaml:4: "), HasSubstr(cause))) << job;
  }
}

TEST(Flows, AnArgumentMayWaitForTheStart) {
  constexpr std::string_view kFile = "jobs: {j: {source: {type: sequence, count: '${rows}'}, steps: []}}";
  const auto jobs = Serve({});
  jobs->Define(Parse(kFile), [&](const Arguments& arguments, auto&&) { return Parse(kFile, arguments); });
  EXPECT_TRUE(CheckJobs(Parse(kFile)).ok());
  EXPECT_THAT(CauseOf(jobs->Start({"j"})), HasSubstr(R"(t.yaml:1: the argument "rows" has no value)"));
  EXPECT_EQ(Finish(*jobs, {"j", {{"rows", "7"}}}).steps[0].counts.read, 7);
}

}  // namespace
}  // namespace trident::testing
