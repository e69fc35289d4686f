#include "tests/streams/rig.h"
#include "trident/lua.h"
#include "trident/text/message.h"

namespace trident::testing {
namespace {

using std::chrono::milliseconds;
using Then = OnError::Then;

// The stream "s" with these settings, whose last step counts its rows for the function "n".
std::string Counting(const std::string& settings, const std::string& steps = "") {
  return Cat("states: {n: {}}\nstreams: {s: {", settings, ", steps: [", steps, steps.empty() ? "" : ", ",
             "{persistent_aggregate: {state: n, fn: count, out: n}}]}}\n"
             "functions: {n: [{state_query: {state: n, out: n}}, {project: n}]}");
}

Topology Checked(Machine& machine, OnError on_error, const std::function<bool(int64_t)>& check, size_t rows = 100) {
  on_error.first_wait = milliseconds(0);
  Topology topology;
  topology.NewStream("s", SequenceSource({}, 1000), {.on_error = std::move(on_error), .max_rows = rows})
      .Filter({"n"}, [check](int64_t n) { return check(n); })
      .Sink(machine.Sink("out", Delivery::kResumable));
  return topology;
}

TEST(OnError, RetriesThenSuspendsAndGoesOnWhenStarted) {
  for (const auto& [then, state] : {std::pair(Then::kSuspend, State::kSuspended), {Then::kFail, State::kFailed}}) {
    Machine machine;
    std::atomic<int> attempts = 0;
    const auto check = [&](int64_t n) { return n == 250 && ++attempts <= 5 ? throw Error("not yet") : true; };
    Process process(machine, Checked(machine, {.retries = 2, .then = then}, check));
    EXPECT_TRUE(Contains(process.Run(), "not yet"));
    EXPECT_EQ(attempts, 3);
    EXPECT_EQ(process.Runner().status().state, state);
    EXPECT_EQ(machine.Written("out").size(), 200);
    EXPECT_TRUE(Contains(machine.log, "not yet"));
    EXPECT_EQ(process.Run(), "OK");
    EXPECT_EQ(process.Runner().status().state, State::kEnded);
    EXPECT_EQ(machine.Written("out").size(), 1000);
  }
}

TEST(OnError, SkipsExactlyTheBadRowsUpToTheLimit) {
  const auto check = [](int64_t n) { return n == 0 || n == 500 || n == 501 ? throw Error(Cat("bad ", n)) : true; };
  for (const Variant& variant : Variants()) {
    for (const auto& [limit, rows] : {std::pair(5, 100), {3, 1000}, {2, 100}, {2, 1000}}) {
      SCOPED_TRACE(Cat(variant.name, ", limit ", limit, ", rows ", rows));
      Machine machine{.engine = variant.engine};
      const OnError on_error{
          .then = Then::kSkip, .skip_limit = limit, .dead_letters = machine.Sink("dead", Delivery::kResumable)};
      Process process(machine, Checked(machine, on_error, check, rows));
      if (limit == 2) {
        EXPECT_TRUE(Contains(process.Run(), "bad 501 (over the skip limit of 2)"));
        EXPECT_EQ(process.Runner().status().state, State::kFailed);
        continue;
      }
      EXPECT_EQ(process.Run(), "OK");
      const StreamCounts counts = process.Runner().status().counts;
      EXPECT_EQ(Cat(counts.read, " ", counts.written, " ", counts.skipped, " ", counts.filtered), "1000 997 3 0");
      EXPECT_EQ(machine.Written("out").size(), 997);
      ASSERT_EQ(machine.Written("dead").size(), 3);
      EXPECT_TRUE(Contains(machine.Written("dead")[1], R"([1000000,null,{"n":500},)"));
    }
  }
}

TEST(OnError, SkipsNoRowForAFailureThatIsNotItsFault) {
  for (const int outage : {2, 100}) {
    Machine machine;
    std::atomic<int> attempts = 0;
    // The outage begins once the search for the bad row has.
    const auto check = [&](int64_t n) {
      if (n != 7) return true;
      const int attempt = attempts++;
      throw Error(attempt > 0 && attempt <= outage ? absl::StatusCode::kInternal : absl::StatusCode::kInvalidArgument,
                  "no");
    };
    Process process(machine, Checked(machine, {.then = Then::kSkip}, check));
    EXPECT_EQ(process.Start().Await().ok(), outage == 2);
    EXPECT_EQ(process.Runner().status().counts.skipped, outage == 2 ? 1 : 0);
  }
}

TEST(OnError, SkipsARowThatIsOnlyBadBesideAnother) {
  Machine machine;
  Process process(machine, Yaml(R"(
states: {sum: {}}
streams:
  s: {source: {type: fixed, fields: v, batches: [[[9223372036854775806], [5], [1]]]}, on_error: skip,
      steps: [{persistent_aggregate: {state: sum, in: v, fn: sum, out: sum}}, {sink: {type: log}}]}
)"));
  EXPECT_EQ(process.Run(), "OK");
  EXPECT_TRUE(Contains(machine.log, R"({"sum":9223372036854775807})"));
  EXPECT_TRUE(Contains(machine.log, R"("row":{"v":5})"));
}

TEST(Batches, WaitToFillForNoLongerThanMaxWait) {
  Machine machine;
  Process process(machine, Yaml(Counting("source: {type: push, fields: v}, batch: {max_rows: 3, max_wait: 1h}")));
  process.Start();
  process.Send("[[1]]");
  EXPECT_EQ(process.Push("[[2], [3]]"), "OK");
  EXPECT_EQ(process.Runner().status().counts.batches, 1);
  process.Send("[[4]]");
  for (const auto& [step, expected] : {std::pair(0, "[[3]]"), {3'599'999, "[[3]]"}, {1, "[[4]]"}}) {
    machine.now += step;
    EXPECT_EQ(process.Runner().Settle(), absl::OkStatus());
    EXPECT_EQ(process.Call("n"), expected);
  }
  std::future<absl::Status> waiting = process.Send("[[5]]");
  process.Runner().Stop();
  EXPECT_EQ(waiting.get(), absl::OkStatus());
  EXPECT_EQ(process.Call("n"), "[[5]]");
}

TEST(Sources, TicksAndSequencesFollowTheClock) {
  for (const auto& [source, counts] : {std::pair("{type: ticks, every: 1s}", Lines{"null", "null", "1", "2"}),
                                       {"{type: sequence, rate: 10, count: 25}", Lines{"1", "10", "11", "25"}}}) {
    Machine machine;
    Process process(machine, Yaml(Counting(Cat("source: ", source))));
    process.Start();
    for (size_t i = 0; const int step : {0, 999, 1, 60'000}) {
      machine.now += step;
      EXPECT_EQ(process.Runner().Settle(), absl::OkStatus());
      EXPECT_EQ(process.Call("n"), "[[" + counts[i++] + "]]") << source;
    }
  }
}

TEST(Runner, StopsAnEndlessScript) {
  Machine machine;
  std::promise<void> begun;
  Topology topology;
  topology.NewStream("s", SequenceSource({}, 1))
      .Peek([&](Tuple /*row*/) { begun.set_value(); })
      .Filter({}, LuaPredicate("while true do end"))
      .Sink(LogSink());
  Process process(machine, topology);
  process.Start();
  begun.get_future().wait();
  process.Runner().Stop();
  EXPECT_EQ(process.Runner().status().state, State::kStopped);
  EXPECT_EQ(process.Runner().status().counts.read, 0);
  EXPECT_EQ(machine.log, "");
}

TEST(Runner, ASlowSinkSlowsTheSource) {
  struct Slow : StreamSink {
    explicit Slow(std::function<void(size_t)> on_write) : wrote(std::move(on_write)) {}
    void Write(const Chunk& rows) override { wrote(rows.rows); }
    std::function<void(size_t)> wrote;
  };
  Machine machine{.engine = Variants()[2].engine};
  std::atomic<size_t> read = 0;
  size_t written = 0;
  size_t most_ahead = 0;
  const auto wrote = [&](size_t rows) {
    most_ahead = std::max(most_ahead, read - written);
    written += rows;
  };
  Topology topology;
  // One batch, so that only the engine holds the source back.
  topology.NewJobStep("s", SequenceSource({}, 500'000))
      .Filter({}, [&] { return ++read != 0; })
      .Sink({.description = "slow", .delivery = Delivery::kAtLeastOnce, .open = [&](const SinkContext&, const Schema&) {
               return std::make_unique<Slow>(wrote);
             }});
  EXPECT_EQ(Process(machine, topology).Run(), "OK");
  EXPECT_EQ(written, 500'000);
  EXPECT_LE(most_ahead, 8 * 16'384);
}

TEST(Runner, ReadsASecondSourceAndLooksUpTables) {
  Machine machine;
  const auto file = [](const std::string& name) {
    return "states: {names: {load: {source: {type: fixed, fields: [id, name], batches: [[[1, " + name + R"(]]]}}}}
streams:
  s:
    source: {type: push, fields: {n: int}}
    steps:
      - as: pushed
      - read: {source: {type: sequence, count: 2}}
      - join: {stream: pushed, keys: n}
      - state_query: {state: names, in: n, out: name}
      - sink: {type: log}
)";
  };
  for (const std::string name : {"one", "uno"}) {
    Process process(machine, Yaml(file(name)));
    process.Start();
    EXPECT_EQ(process.Push("[[1], [2]]"), "OK");
    EXPECT_EQ(process.Push("[[0]]"), "OK");
    EXPECT_EQ(std::exchange(machine.log, ""), Cat(R"({"n":1,"name":")", name, "\"}\n", R"({"n":0,"name":null})", "\n"));
  }
  const std::string slow = Counting("source: {type: sequence, count: 1}, on_error: {retries: 0}",
                                    "{read: {source: {type: sequence, rate: 1, count: 5}}}");
  EXPECT_TRUE(Contains(Process(machine, Yaml(slow)).Run(), "does not have all its rows at once"));
}

TEST(StreamFiles, NameWhatIsWrongAndWhere) {
  Machine machine;
  const std::string push = "source: {type: push}, ";
  for (const auto& [yaml, cause] : std::vector<std::pair<std::string, std::string>>{
           {Counting("source: {type: tick}"), "\"ticks\""},
           {Counting("source: {every: 1s}"), "a source needs `type`"},
           {Counting("source: {type: ticks, every: 0s}"), "at least 1ms"},
           {Counting("source: {type: sequence, rate: 0}"), "more than 0"},
           {Counting("source: {type: push, fields: {a: itn}}"), "\"int\""},
           {Counting(push + "guarantee: exactly-once"), "\"exactly_once\""},
           {Counting(push + "on_error: {then: skp}"), "\"skip\""},
           {Counting(push + "on_error: {dead_letters: {type: log}}"), "needs `then: skip`"},
           {Counting(push + "batch: {max_rows: 0}"), "at least one row"},
           {Counting("source: {type: push}", "{read: {source: {type: ticks, every: 1s}}}"), "the source must end"},
           {"states:\n  t: {load: {source: {type: push}}}", "the source must end"},
           {"states:\n  t: {ttl: 0s}", "`ttl`"},
           {"states:\n  t: {store: memroy}", "\"memory\""},
           {"functions:\n  f: [{sink: {type: log}}]", "stream"}}) {
    const std::string refusal = RefusalOn(machine, yaml);
    EXPECT_TRUE(Contains(refusal, cause));
    EXPECT_TRUE(Contains(refusal, "t.yaml:2: "));
  }
}

}  // namespace
}  // namespace trident::testing
