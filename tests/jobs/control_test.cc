// Starting, stopping and remembering runs.
#include "tests/jobs/support.h"
#include "tests/temp_folder.h"

namespace trident::testing {
namespace {

// A job that adds up the numbers that a tap lets through, in a durable state.
class Control : public ::testing::Test {
 protected:
  static constexpr int64_t kRows = 1000;
  static constexpr std::string_view kSum = "[[499500]]";

  Topology Summing(JobOptions options = {}, const std::string& step = "add", const std::string& into = "sum") {
    Topology topology;
    const State sum = topology.NewState(into);
    Job(topology, "j", std::move(options))
        .Step(step, tap_.Source(kRows), {.chunk = 2})
        .PersistentAggregate(sum, {"n"}, Sum(), {"sum"});
    topology.NewDrpcStream("sum").StateQuery(sum, {}, {"sum"}).Project({"sum"});
    return topology;
  }

  // As a new process would.
  void Reopen(const Topology& topology, JobsOptions options = {}) {
    jobs_ = nullptr;
    store_ = nullptr;
    options.store = store_ = NewStore({.open_storage = [this] { return OpenRocksDb(folder_.path()); }});
    jobs_ = Serve(topology, std::move(options));
  }

  std::string Total() {
    const auto compiled = Must(Summing().Compile());
    EXPECT_TRUE(compiled->Open({.store = store_}).ok());
    return Answer(*compiled, "sum", "");
  }

  uint64_t Start(const JobRequest& request = {"j"}) { return Must(jobs_->Start(request)).id; }

  RunState End(uint64_t id) {
    tap_.Open();
    return Must(jobs_->Await(id)).state;
  }

  TempFolder folder_;
  Tap tap_;
  std::shared_ptr<Store> store_;
  std::unique_ptr<Jobs> jobs_;
};

TEST_F(Control, TwoHundredSuspendsAndResumesAllSettle) {
  Reopen(Summing());
  const uint64_t id = Start();
  for (int cycle = 0; cycle < 200; ++cycle) {
    // Some stop it as it opens, and some while it waits.
    if (cycle % 2 == 0) tap_.Let(cycle % 3);
    ASSERT_EQ(Must(jobs_->Suspend(id)).state, RunState::kSuspended);
    ASSERT_EQ(Must(cycle % 5 == 0 ? jobs_->Restart(id) : jobs_->Resume(id)).state, RunState::kRunning);
  }
  EXPECT_EQ(End(id), RunState::kCompleted);
  EXPECT_EQ(Total(), kSum);
  EXPECT_EQ(jobs_->List()[0].steps[0].counts.read, kRows);
}

TEST_F(Control, ARunGoesOnInTheNextProcessUnlessItWasSuspended) {
  Reopen(Summing());
  const uint64_t id = Start();
  tap_.Let(3);
  Reopen(Summing());
  tap_.Let(2);
  Must(jobs_->Suspend(id));
  Reopen(Summing());
  EXPECT_EQ(jobs_->List()[0].state, RunState::kSuspended);
  EXPECT_EQ(Total(), "[[45]]");
  EXPECT_EQ(Must(jobs_->Start({.job = "j", .if_absent = true})).state, RunState::kSuspended);
  EXPECT_EQ(Start(), id);
  EXPECT_THAT(CauseOf(jobs_->Start({"j"})), HasSubstr("ALREADY_EXISTS"));
  EXPECT_EQ(Start({.job = "j", .if_absent = true}), id);
  EXPECT_EQ(End(id), RunState::kCompleted);
  EXPECT_EQ(Total(), kSum);
}

TEST_F(Control, AFilledStateIsNotFilledTwiceUnasked) {
  Reopen(Summing(), {.history = 0});
  const uint64_t cancelled = Start();
  tap_.Let(2);
  EXPECT_EQ(Must(jobs_->Cancel(cancelled)).state, RunState::kCancelled);
  EXPECT_THAT(CauseOf(jobs_->Resume(cancelled)), HasSubstr("which is cancelled"));
  EXPECT_THAT(CauseOf(jobs_->Start({"j"})), HasSubstr("--again"));
  EXPECT_EQ(End(Start({.job = "j", .again = true})), RunState::kCompleted);
  EXPECT_EQ(Total(), "[[499506]]");
  // Other arguments are another matter, and their run is then all that the history has.
  Reopen(Summing({.arguments = {{"day", "2"}}}), {.history = 0});
  EXPECT_EQ(End(Start()), RunState::kCompleted);
  Reopen(Summing());
  EXPECT_EQ(jobs_->List().size(), 1);
  EXPECT_THAT(CauseOf(jobs_->Start({"j"})), HasSubstr("--again"));
}

TEST_F(Control, AChangeThatWouldLoseOrRepeatRowsIsRefused) {
  Reopen(Summing());
  const uint64_t id = Start();
  tap_.Let(2);
  Reopen(Summing({}, "renamed"));
  EXPECT_THAT(CauseOf(jobs_->Await(id)), HasSubstr(R"(has begun step "add")"));
  jobs_->Define(Summing({}, "add", "other"));
  EXPECT_THAT(CauseOf(Finish(*jobs_, {"j"})), HasSubstr(R"(began with a reader source into [the state "sum"])"));
  jobs_->Define(Summing());
  EXPECT_EQ(End(Start()), RunState::kCompleted);
  EXPECT_EQ(Total(), kSum);
}

TEST_F(Control, AStepWhoseStateWasInMemoryRunsAgain) {
  Written written;
  Topology topology;
  const Job job(topology, "j");
  const State sum = topology.NewState("sum", {.memory = true});
  job.Step("add", Numbers(kRows)).PersistentAggregate(sum, {"n"}, Sum(), {"sum"});
  job.Step("wait", tap_.Source(1));
  job.Step("report", StateSource("sum")).Sink(written.Sink());
  Reopen(topology);
  const uint64_t id = Start();
  tap_.Let(0);
  Reopen(topology);
  EXPECT_EQ(End(id), RunState::kCompleted);
  EXPECT_THAT(written.Sorted(), ElementsAre(499'500));
}

TEST_F(Control, ASnapshotPutsBackStatesAndPositions) {
  Reopen(Summing());
  const uint64_t id = Start();
  tap_.Let(5);
  ASSERT_TRUE(jobs_->SaveSnapshot(id, "early").ok());
  EXPECT_TRUE(absl::IsAlreadyExists(jobs_->SaveSnapshot(id, "early")));
  EXPECT_THAT(CauseOf(jobs_->Start({.job = "j", .snapshot = "early"})), HasSubstr("is running"));
  EXPECT_EQ(End(id), RunState::kCompleted);
  Reopen(Summing());
  EXPECT_THAT(CauseOf(jobs_->Start({.job = "j", .snapshot = "eraly"})), HasSubstr(R"(did you mean "early"?)"));
  const JobStatus again = Must(jobs_->Start({.job = "j", .snapshot = "early"}));
  EXPECT_EQ(again.steps[0].counts.read, 10);
  EXPECT_EQ(End(again.id), RunState::kCompleted);
  EXPECT_EQ(Total(), kSum);
  EXPECT_TRUE(jobs_->DropSnapshot("early").ok());
  EXPECT_TRUE(jobs_->Snapshots().empty());
}

TEST_F(Control, ATimeoutFailsOrSuspendsIt) {
  for (const bool suspends : {false, true}) {
    jobs_ = Serve(Summing({.timeout = std::chrono::milliseconds(1), .suspend_on_failure = suspends}));
    const JobStatus run = Finish(*jobs_, {"j"});
    EXPECT_EQ(run.state, suspends ? RunState::kSuspended : RunState::kFailed);
    EXPECT_TRUE(absl::IsDeadlineExceeded(run.cause)) << run.cause;
  }
}

TEST_F(Control, ScheduledRunsNeverOverlap) {
  std::atomic<int64_t> now = 30'000;
  Reopen(Summing({.schedule = Schedule{"* * * * *"}}), {.now = [&] { return now.load(); }});
  const auto runs_at = [&](int64_t time) {
    now = time;
    jobs_->Tick();
    return jobs_->List().size();
  };
  EXPECT_EQ(runs_at(59'999), 0);
  EXPECT_EQ(runs_at(60'000), 1);
  EXPECT_EQ(runs_at(120'000), 1);
  EXPECT_EQ(End(1), RunState::kCompleted);
  EXPECT_EQ(runs_at(179'000), 1);
  EXPECT_EQ(runs_at(600'000), 2);
  EXPECT_EQ(End(2), RunState::kCompleted);
  jobs_->Deactivate();
  EXPECT_EQ(runs_at(900'000), 2);
  jobs_ = nullptr;
}

}  // namespace
}  // namespace trident::testing
