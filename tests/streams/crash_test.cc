#include <thread>

#include "tests/streams/rig.h"
#include "tests/thread_shortage.h"
#include "trident/text/message.h"

namespace trident::testing {
namespace {

using std::chrono::milliseconds;

constexpr int kRows = 300;

StreamOptions Hasty(size_t max_rows) {
  return {.on_error = {.retries = 1, .first_wait = milliseconds(0)}, .max_rows = max_rows};
}

// Two streams of numbers feed two states, whose totals are therefore equal at every moment. The stream "s" has sinks
// and a window too, and skips some rows.
Topology Totals(Machine& machine, const SourceSpec& source, std::span<const Delivery> deliveries, size_t max_rows) {
  Topology topology;
  const trident::State by_key = topology.NewState("by key");
  const trident::State total = topology.NewState("total");
  const auto add = [&](const Stream& numbers) {
    Stream keyed = numbers.Each({"n"}, [](int64_t n) { return n % 97 == 96 ? throw Error("bad") : n % 7; }, {"k"});
    keyed.GroupBy({"k"}).PersistentAggregate(by_key, {"n"}, Sum(), {"sum"});
    keyed.PersistentAggregate(total, {"n"}, Sum(), {"sum"});
    return keyed;
  };
  StreamOptions options = Hasty(max_rows);
  options.on_error.then = OnError::Then::kSkip;
  add(topology.NewStream("second", SequenceSource({}, kRows / 2), options));
  options.on_error.dead_letters = machine.Sink("dead", Delivery::kResumable);
  const Stream keyed = add(topology.NewStream("s", source, options));
  const Stream windows = keyed.GroupBy({"k"}).Window({.size = size_t{6}, .slide = size_t{4}}, {{{}, Count(), {"c"}}});
  for (const Delivery delivery : deliveries) {
    keyed.Sink(machine.Sink(Cat("rows ", static_cast<int>(delivery)), delivery));
    windows.Sink(machine.Sink(Cat("windows ", static_cast<int>(delivery)), delivery));
  }
  topology.NewDrpcStream("scan").StateScan(by_key, {"k", "sum"});
  topology.NewDrpcStream("torn")
      .StateScan(by_key, {"k", "sum"})
      .Aggregate({"sum"}, Sum(), {"a"})
      .StateQuery(total, {}, {"b"})
      .Filter({"a", "b"}, [](int64_t a, std::optional<int64_t> b) { return a != b.value_or(0); });
  return topology;
}

// Sends all pushes that have not been acknowledged, and some that have.
void PushAll(Process& process, std::mt19937& random, std::vector<bool>& acknowledged) {
  for (size_t first = 0; first < acknowledged.size(); first += 4) {
    std::vector<std::pair<size_t, std::future<absl::Status>>> sent;
    for (size_t push = first; push < first + 4; ++push) {
      if (acknowledged[push] && random() % 16 != 0) continue;
      sent.emplace_back(push,
                        process.Send(Cat("[[", 3 * push, "],[", 3 * push + 1, "],[", 3 * push + 2, "]]"), Cat(push)));
    }
    bool refused = false;
    for (auto& [push, answer] : sent) {
      const bool ok = answer.get().ok();
      acknowledged[push] = acknowledged[push] || ok;
      refused = refused || !ok;
    }
    if (refused) return;
  }
}

// What the states and the sinks have once all rows are in. With `crashes`, faults come until then, and are counted.
std::map<std::string, Lines> Outcome(size_t seed, int* crashes) {
  std::mt19937 random = Seeded(seed);
  Machine machine{.engine = Variants()[seed % Variants().size()].engine};
  machine.options.cache_bytes = seed % 2 == 0 ? 0 : 1 << 30;
  std::vector deliveries = {Delivery::kResumable, Delivery::kOpaque, Delivery::kTransactional};
  deliveries.resize(seed / 3 % 2 == 0 ? 3 : 1);
  const bool pushed = seed % 3 == 0;
  SourceSpec source = pushed ? PushSource({{"n", Type::kInt}}) : SequenceSource({}, kRows);
  if (seed % 3 == 1) {
    source.replays = Replays::kOpaque;
    std::erase(deliveries, Delivery::kTransactional);
  }
  std::vector<bool> acknowledged(kRows / 3, !pushed);
  for (bool done = false; !done && !::testing::Test::HasFailure();) {
    const Topology topology = Totals(machine, source, deliveries, Draw(random, 5, 25));
    {
      Process process(machine, topology);
      if (crashes != nullptr) machine.Arm(static_cast<Fault>(random() % 5), static_cast<int>(Draw(random, 0, 15)));
      const std::jthread reader([&](const std::stop_token& stop) {
        for (int i = 0; i < 10 && !stop.stop_requested(); ++i) ASSERT_EQ(process.Call("torn"), "[]");
      });
      process.Start("second");
      process.Start("s");
      if (pushed) PushAll(process, random, acknowledged);
      const absl::Status first = pushed ? process.Runner("s").Settle() : process.Runner("s").Await();
      done = process.Runner("second").Await().ok() && first.ok() && std::ranges::count(acknowledged, false) == 0;
    }
    if (machine.Reboot(random)) {
      ++*crashes;
    } else {
      EXPECT_TRUE(done) << machine.log;
    }
  }
  Process process(machine, Totals(machine, source, deliveries, 1));
  const StreamCounts counts = process.Runner().status().counts;
  EXPECT_EQ(counts.read, kRows);
  EXPECT_EQ(counts.skipped, 3);
  std::map<std::string, Lines> outcome = {{"scan", process.Rows("scan")}};
  for (const auto& [name, out] : machine.outside) outcome[name] = Sorted(out.lines);
  EXPECT_EQ(outcome["rows 2"].size(), kRows - 3);
  EXPECT_GE(outcome["windows 2"].size(), kRows / 4 - 7);
  EXPECT_EQ(outcome["dead"].size(), 3);
  return outcome;
}

TEST(Crashes, ChangeNoTotalAndNoOutput) {
  int crashes = 0;
  std::map<size_t, std::map<std::string, Lines>> undisturbed;
  for (size_t seed = 0; (seed < 10 || crashes < 400) && !HasFailure(); ++seed) {
    SCOPED_TRACE(Cat("seed ", seed));
    if (seed < 6) undisturbed[seed] = Outcome(seed, nullptr);
    EXPECT_EQ(Outcome(seed, &crashes), undisturbed[seed % 6]);
  }
  RecordProperty("crashes", crashes);
}

TEST(Crashes, NoDeadLetterIsWrittenUntilThePlaceToCutBackToIsOnDisk) {
  for (int faults = 0; faults < 16; ++faults) {
    Machine machine;
    StreamOptions options = Hasty(10);
    options.on_error.then = OnError::Then::kSkip;
    options.on_error.dead_letters = machine.Sink("dead", Delivery::kResumable);
    Topology topology;
    const trident::State total = topology.NewState("total");
    topology.NewStream("s", SequenceSource({}, 3), options)
        .Each({"n"}, [](int64_t n) { return n == 1 ? throw Error("bad") : n; }, {"k"})
        .PersistentAggregate(total, {"k"}, Sum(), {"sum"})
        .Sink(machine.Sink("totals", Delivery::kTransactional));
    // The first fault may leave a batch that must come again, which the second then meets with its retries unspent.
    for (const int writes : {faults / 4, faults % 4}) {
      Process process(machine, topology);
      machine.Arm(Fault::kFullDisk, writes);
      process.Run();
    }
    machine.Arm(Fault::kFullDisk, -1);
    EXPECT_EQ(Process(machine, topology).Run(), "OK");
    EXPECT_EQ(machine.Written("dead").size(), 1) << "faults " << faults;
  }
}

constexpr const char* kCounting = R"(
states: {n: {}, last: {}}
streams:
  s:
    source: {type: push, fields: [v]}
    on_error: {retries: 1, wait: 1ms}
    steps:
      - as: rows
      - persistent_aggregate: {state: n, fn: count, out: n}
      - from: rows
      - aggregate: {fn: count, out: size}
      - state_update: {state: last, in: size, lua: return size}
  reset: {source: {type: push}, steps: [{state_clear: {state: n}}]}
functions:
  n: [{state_query: {state: n, out: n}}, {state_query: {state: last, out: last}}, {project: [n, last]}]
  write: [{persistent_aggregate: {state: n, fn: count, out: n}}]
)";

TEST(Push, ARepeatedIdChangesNothingForADay) {
  Machine machine;
  for (const auto& [hours, expected] : {std::pair(0, "[[2,2]]"), {23, "[[2,2]]"}, {2, "[[4,2]]"}}) {
    machine.now += int64_t{3'600'000} * hours;
    Process process(machine, Yaml(kCounting));
    std::future<absl::Status> early = process.Send("[[1],[2]]", "a");
    std::future<absl::Status> twin = process.Send("[[1],[2]]", "a");
    process.Start();
    EXPECT_TRUE(early.get().ok() && twin.get().ok());
    EXPECT_EQ(process.Push("[[1],[2]]", "a"), "OK");
    EXPECT_EQ(process.Call("n"), expected);
    process.Runner().Stop();
    EXPECT_TRUE(Contains(process.Push("[[1]]"), "UNAVAILABLE: stream \"s\" is stopped"));
  }
}

TEST(Push, ASignalOnASecondStreamClearsAState) {
  Machine machine;
  {
    Process process(machine, Yaml(kCounting));
    process.Start();
    process.Start("reset");
    EXPECT_EQ(process.Push("[[1],[2],[3]]"), "OK");
    EXPECT_EQ(process.Push(R"([["now"]])", "", "reset"), "OK");
    EXPECT_EQ(process.Call("n"), "[[null,3]]");
    EXPECT_EQ(process.Push("[[1]]"), "OK");
  }
  EXPECT_EQ(Process(machine, Yaml(kCounting)).Call("n"), "[[1,1]]");
}

TEST(Crashes, AFailedSyncStopsWritesAndSaysSo) {
  Machine machine;
  Process process(machine, Yaml(kCounting));
  process.Start();
  EXPECT_EQ(process.Push("[[1]]"), "OK");
  machine.Arm(Fault::kFullDisk, 0);
  const std::string said = "state takes no more writes until a restart: No space left on device";
  EXPECT_TRUE(Contains(process.Push("[[1],[2]]"), said));
  EXPECT_TRUE(Contains(process.Runner().Await().ToString(), said));
  EXPECT_TRUE(Contains(process.Run(), said));
  EXPECT_EQ(process.Runner().status().state, State::kSuspended);
  EXPECT_EQ(process.Runner().status().counts.read, 1);
  EXPECT_TRUE(Contains(process.Call("write"), said));
  EXPECT_EQ(process.Call("n"), "[[1,1]]");
  EXPECT_EQ(machine.writes, 2);
}

[[noreturn]] void LoseUnsynced(Machine::Outside& out) {
  out.lines.resize(out.synced);
  throw Error(absl::StatusCode::kUnavailable, "the sink's disk is gone");
}

TEST(Crashes, ASinkThatCannotSyncStopsOnlyItsStream) {
  Machine machine;
  Topology topology;
  const trident::State total = topology.NewState("total");
  topology.NewStream("s", PushSource({{"v", Type::kInt}}), Hasty(10))
      .Sink(machine.Sink("out", Delivery::kResumable))
      .PersistentAggregate(total, {"v"}, Sum(), {"sum"});
  topology.NewDrpcStream("count").PersistentAggregate(total, {}, Count(), {"n"});
  Process process(machine, topology);
  process.Start();
  EXPECT_EQ(process.Push("[[10]]"), "OK");
  machine.on_sync = LoseUnsynced;
  EXPECT_TRUE(Contains(process.Push("[[100]]"), "the sink's disk is gone"));
  EXPECT_FALSE(process.Runner().Await().ok());
  EXPECT_EQ(process.Call("count"), "[[11]]");
  machine.on_sync = nullptr;
  process.Start();
  EXPECT_EQ(process.Push("[[1000]]"), "OK");
  EXPECT_EQ(process.Call("count"), "[[1012]]");
  EXPECT_EQ(machine.Written("out"), (Lines{"[10]", "[1000]"}));
}

TEST(Crashes, SmallBatchesShareASlowSyncAndAllComeAgainIfItFails) {
  Machine machine;
  int syncs = 0;
  machine.on_sync = [&](Machine::Outside& out) {
    std::this_thread::sleep_for(milliseconds(5));
    // The first is that of the empty sink, and the second that of the first batch.
    if (++syncs == 3) LoseUnsynced(out);
  };
  Topology topology;
  topology.NewStream("s", SequenceSource({}, kRows), Hasty(1)).Sink(machine.Sink("out", Delivery::kResumable));
  Process process(machine, topology);
  EXPECT_EQ(process.Run(), "OK");
  Lines all;
  for (int n = 0; n < kRows; ++n) all.push_back(Cat("[", n, "]"));
  EXPECT_EQ(machine.Written("out"), all);
  EXPECT_EQ(process.Runner().status().counts.read, kRows);
  EXPECT_GT(syncs, 3);
  EXPECT_LT(syncs, kRows / 3);
}

TEST(Crashes, ABatchThatWasCutOffIsNotLostToAnotherKindOfSource) {
  Machine machine;
  const auto reading = [&](const SourceSpec& source) {
    Topology topology;
    const trident::State total = topology.NewState("total");
    topology.NewStream("s", source, Hasty(10))
        .Sink(machine.Sink("out", Delivery::kTransactional))
        .PersistentAggregate(total, {}, Count(), {"count"});
    topology.NewDrpcStream("total").StateQuery(total, {}, {"count"}).Project({"count"});
    return topology;
  };
  const Topology old = reading(SequenceSource({}, 3));
  const Topology next = reading(FixedSource({"n"}, {{{7}}}));
  // The first write is the batch's intent.
  machine.Arm(Fault::kFullDisk, 1);
  EXPECT_NE(Process(machine, old).Run(), "OK");
  EXPECT_TRUE(Contains(Process(machine, next).Run(), "a batch of a sequence was cut off"));
  EXPECT_EQ(Process(machine, old).Run(), "OK");
  Process process(machine, next);
  EXPECT_EQ(process.Run(), "OK");
  EXPECT_EQ(process.Call("total"), "[[4]]");
  EXPECT_EQ(machine.Written("out"), (Lines{"[0]", "[1]", "[2]", "[7]"}));
}

TEST(Threads, AShortageIsWaitedOut) {
  Machine machine;
  Gate gate;
  gate.Set(false);
  std::future<std::string> total = std::async(std::launch::async, [&] {
    gate.Pass();
    return Process(machine, Yaml(kCounting)).Call("write");
  });
  {
    const ThreadShortage shortage;
    gate.Set(true);
    EXPECT_EQ(total.wait_for(milliseconds(200)), std::future_status::timeout);
  }
  EXPECT_EQ(total.get(), "[[1]]");
}

TEST(Crashes, FiftyRowsBeforeAndFiftyAfterFillOneWindow) {
  Machine machine;
  std::mt19937 random = Seeded(1);
  Topology topology;
  topology.NewStream("s", PushSource({{"v"}}), Hasty(100))
      .Window({.size = size_t{100}}, {{{"v"}, Sum(), {"sum"}}})
      .Sink(machine.Sink("out", Delivery::kResumable));
  for (const std::string value : {"1", "2"}) {
    {
      Process process(machine, topology);
      process.Start();
      EXPECT_EQ(process.Push(Cat("[", Repeated("[" + value + "],", 49), "[", value, "]]")), "OK");
      machine.Arm(Fault::kCrash, 0);
      EXPECT_NE(process.Push("[[1000]]"), "OK");
    }
    machine.Reboot(random);
  }
  EXPECT_EQ(machine.Written("out"), Lines{"[0,100,150]"});
}

TEST(Guarantees, ThatCannotBeKeptAreRefused) {
  Machine machine;
  const auto refusal = [&](Guarantee guarantee, Replays replays, Delivery delivery, bool memory = false) {
    SourceSpec source = SequenceSource({}, 1);
    source.replays = replays;
    Topology topology;
    topology.NewStream("s", source, {guarantee})
        .Sink(machine.Sink("out", delivery))
        .StatePut(topology.NewState("m", {memory}));
    return Refusal(topology);
  };
  using enum Guarantee;
  EXPECT_TRUE(Contains(refusal(kAtLeastOnce, Replays::kNever, Delivery::kResumable), "`guarantee: none`"));
  EXPECT_TRUE(Contains(refusal(kExactlyOnce, Replays::kAtLeastOnce, Delivery::kResumable), "may repeat rows"));
  EXPECT_TRUE(Contains(refusal(kExactlyOnce, Replays::kIdentical, Delivery::kNonTransactional), "rows twice"));
  EXPECT_TRUE(Contains(refusal(kExactlyOnce, Replays::kOpaque, Delivery::kTransactional), "the same batch again"));
  EXPECT_TRUE(Contains(refusal(kExactlyOnce, Replays::kOpaque, Delivery::kResumable, true), "is not durable"));
  EXPECT_EQ(refusal(kExactlyOnce, Replays::kOpaque, Delivery::kAtLeastOnce, true), "");
  EXPECT_EQ(refusal(kAtLeastOnce, Replays::kAtLeastOnce, Delivery::kNonTransactional), "");
  EXPECT_EQ(refusal(kNone, Replays::kNever, Delivery::kTransactional), "");
}

TEST(Positions, OutliveRedeploysThatWouldNotReadRowsTwice) {
  Machine machine;
  const auto file = [](const std::string& name, const std::string& batches) {
    return Cat("states: {n: {}}\nstreams: {", name, ": {source: {type: fixed, fields: v, batches: ", batches,
               "}, steps: [{persistent_aggregate: {state: n, in: v, fn: sum, out: n}}]}}\n"
               "functions: {n: [{state_query: {state: n, out: n}}, {project: n}]}");
  };
  EXPECT_EQ(Process(machine, Yaml(file("s", "[[[1]]]"))).Run(), "OK");
  EXPECT_TRUE(Contains(RefusalOn(machine, file("s", "[[[2]]]")), "its batches differ"));
  EXPECT_TRUE(Contains(RefusalOn(machine, file("t", "[[[1]]]")), "keep that name"));
  Process longer(machine, Yaml(file("s", "[[[1]], [[10]]]")));
  EXPECT_EQ(longer.Run(), "OK");
  EXPECT_EQ(longer.Call("n"), "[[11]]");
}

}  // namespace
}  // namespace trident::testing
