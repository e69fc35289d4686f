// Spouts and bolts.
#include <latch>
#include <set>
#include <sstream>

#include "tests/storm_model/support.h"
#include "trident/storm.h"

namespace trident::testing {
namespace {

using std::chrono::milliseconds;
using storm::BasicCollector;

// Gives each number of its queue with itself as its id, and notes what it is told.
class QueueSpout : public storm::Spout {
 public:
  explicit QueueSpout(bool replays = false) : replays_(replays) {}

  void Open(const storm::TaskContext& /*context*/) override { Note("open"); }
  void Close() override { Note("close"); }
  void Ack(const Value& id) override { Note("ack" + ToJson(id)); }
  void Fail(const Value& id) override {
    Note("fail" + ToJson(id));
    if (replays_) Add({id.as_int()});
  }
  void Next(storm::SpoutCollector& out) override {
    const std::lock_guard lock(shared_->mutex);
    for (const int64_t n : std::exchange(shared_->queue, {})) out.Emit({n}, n);
  }

  void Add(const std::vector<int64_t>& numbers) const {
    const std::lock_guard lock(shared_->mutex);
    shared_->queue.insert(shared_->queue.end(), numbers.begin(), numbers.end());
  }
  void Note(const std::string& event) const {
    const std::lock_guard lock(shared_->mutex);
    shared_->events += (shared_->events.empty() ? "" : " ") + event;
  }
  std::string Events() const {
    const std::lock_guard lock(shared_->mutex);
    return std::exchange(shared_->events, "");
  }

 private:
  struct Shared {
    std::mutex mutex;
    std::vector<int64_t> queue;
    std::string events;
  };

  bool replays_;
  std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
};

// Leaves acking to `execute`, which is told the task.
struct FreeBolt : storm::Bolt {
  using Body = std::function<void(const storm::Tuple&, storm::Collector&, size_t task)>;

  explicit FreeBolt(Body body) : execute(std::move(body)) {}
  void Prepare(const storm::TaskContext& context) override { task = context.task; }
  void Execute(const storm::Tuple& tuple, storm::Collector& out) override { execute(tuple, out, task); }

  Body execute;
  size_t task = 0;
};

void Pass(const storm::Tuple& tuple, BasicCollector& out) { out.Emit(tuple.values()); }

struct Bolts : ::testing::Test {
  Bolts() { builder.SetSpout("in", spout, {"n"}); }

  // Captures the bolt "out".
  Feeder Start(const storm::Options& options = {}) {
    Topology topology;
    builder.AddTo(topology, "s", options).Of("out").Sink(seen.sink());
    return Feeder(topology, {.log = [this](std::string_view line) { log += line; }});
  }

  // The numbers that each of three tasks gets.
  std::vector<std::vector<int64_t>> Spread(const std::vector<int64_t>& numbers,
                                           const std::function<void(storm::Declarer)>& subscribe) {
    builder = {};
    builder.SetSpout("in", spout, {"n"});
    const FreeBolt tell(
        [](const storm::Tuple& tuple, storm::Collector& out, size_t task) { out.Emit(tuple, {task, tuple["n"]}); });
    subscribe(builder.SetBolt("out", tell, {"task", "n"}, 3));
    spout.Add(numbers);
    Start();
    std::vector<std::vector<int64_t>> got(3);
    for (const Row& row : seen.TakeRows()) got[row[0].as_int()].push_back(row[1].as_int());
    return got;
  }

  QueueSpout spout;
  storm::TopologyBuilder builder;
  Capture seen;
  std::string log;
};

TEST_F(Bolts, GroupingsChooseTasks) {
  using Got = std::vector<std::vector<int64_t>>;
  using storm::Declarer;
  EXPECT_EQ(Spread({1, 2, 3, 4}, [](Declarer d) { d.ShuffleGrouping("in"); }), (Got{{1, 4}, {2}, {3}}));
  EXPECT_EQ(Spread({1, 2}, [](Declarer d) { d.AllGrouping("in"); }), (Got{{1, 2}, {1, 2}, {1, 2}}));
  EXPECT_EQ(Spread({1, 2}, [](Declarer d) { d.GlobalGrouping("in"); }), (Got{{1, 2}, {}, {}}));
  const auto ends = [](const Row& row, size_t tasks) {
    return std::vector{static_cast<size_t>(row[0].as_int()), tasks - 1};
  };
  EXPECT_EQ(Spread({0, 1}, [&](Declarer d) { d.CustomGrouping("in", ends); }), (Got{{0}, {1}, {0, 1}}));
  const auto direct = [this](Declarer d) {
    const auto aim = [](const storm::Tuple& t, BasicCollector& out) { out.Emit(t.values(), {"aimed", t[0].as_int()}); };
    builder.SetBolt("aim", aim, {}).DeclareStream("aimed", {"n"}).ShuffleGrouping("in");
    d.DirectGrouping("aim", "aimed");
  };
  EXPECT_EQ(Spread({2, 0, 3, 2}, direct), (Got{{0}, {}, {2, 2}}));
  EXPECT_EQ(log, "bolt \"aim\", task 0, failed 1 tuple: emitted to task 3 of a bolt with 3 tasks");

  Got hot = Spread({7, 7, 7, 7}, [](Declarer d) { d.PartialKeyGrouping("in", {"n"}); });
  std::ranges::sort(hot);
  EXPECT_EQ(hot, (Got{{}, {7, 7}, {7, 7}}));

  std::vector<int64_t> keys(150);
  for (int n = 0; n < 150; ++n) keys[n] = n % 50;
  size_t total = 0;
  for (const auto& task : Spread(keys, [](Declarer d) { d.FieldsGrouping("in", {"n"}); })) {
    EXPECT_FALSE(task.empty());
    for (const int64_t key : task) EXPECT_EQ(std::ranges::count(task, key), 3);
    total += task.size();
  }
  EXPECT_EQ(total, 150);
}

TEST_F(Bolts, TasksRunAtOnce) {
  std::latch all(3);
  builder.SetBolt("out", [&](const storm::Tuple&, BasicCollector&) { all.arrive_and_wait(); }, {}, 3).AllGrouping("in");
  spout.Add({1});
  Start();
  EXPECT_EQ(spout.Events(), "open ack1 close");
}

TEST_F(Bolts, AnAckWaitsForTheWholeTreeWhichATickMayComplete) {
  const FreeBolt gather([held = std::vector<storm::Tuple>()](const storm::Tuple& tuple, auto& out, size_t) mutable {
    if (!tuple.is_tick()) return held.push_back(tuple);
    out.Emit(held, {held.size()});
    for (const storm::Tuple& done : std::exchange(held, {})) out.Ack(done);
  });
  builder.SetBolt("gather", gather, {"n"}).ShuffleGrouping("in").TickEvery(milliseconds(1000));
  const auto picky = [](const storm::Tuple& tuple, BasicCollector& out) {
    if (tuple[0] == Value(3)) throw Error("three");
    Pass(tuple, out);
  };
  builder.SetBolt("out", picky, {"n"}).ShuffleGrouping("gather");
  spout.Add({1, 2});
  Feeder feeder = Start();
  feeder.Advance(milliseconds(999));
  EXPECT_EQ(spout.Events(), "open");
  feeder.Advance(milliseconds(1));
  EXPECT_EQ(spout.Events(), "ack1 ack2");
  spout.Add({3, 4, 5});
  feeder.Settle();
  feeder.Advance(milliseconds(1000));
  feeder.Advance(milliseconds(100));
  EXPECT_EQ(spout.Events(), "fail3 fail4 fail5");
  EXPECT_EQ(seen.Take(), "[[2]]");
}

TEST_F(Bolts, HeldTuplesAreAckedFromAnyThreadOrTimeOutOrFailAtTheClose) {
  std::vector<std::pair<storm::Tuple, storm::Collector*>> held;
  builder.SetBolt("out", FreeBolt([&](auto& tuple, auto& out, size_t) { held.emplace_back(tuple, &out); }), {"n"})
      .ShuffleGrouping("in");
  spout.Add({1, 2});
  Feeder feeder = Start({.message_timeout = milliseconds(500), .fail_delay = milliseconds(0), .max_pending = 2});
  spout.Add({3});
  feeder.Advance(milliseconds(499));
  ASSERT_EQ(held.size(), 2);
  const auto [second, out] = held[1];
  out->Emit(second, {20});
  out->Ack(second);
  out->Fail(second);
  feeder.Settle();
  EXPECT_EQ(spout.Events(), "open ack2");
  EXPECT_EQ(seen.Take(), "[[20]]");
  feeder.Advance(milliseconds(1));
  EXPECT_EQ(spout.Events(), "fail1");
  feeder.Restart();
  EXPECT_EQ(spout.Events(), "fail3 close open");
}

TEST_F(Bolts, ASpoutIsAckedOnlyOnceItsBatchHasCommittedAndBoltsSeeARetryOnce) {
  for (const int failures : {1, 2}) {
    storm::TopologyBuilder own;
    own.SetSpout("in", spout, {"n"});
    own.SetBolt("out", [&](auto& tuple, auto& out) { spout.Note("execute"), Pass(tuple, out); }, {"n"})
        .ShuffleGrouping("in");
    Topology topology;
    const auto write = [&, left = failures](const BatchInfo&, std::span<const Tuple>) mutable {
      spout.Note("write");
      if (left-- > 0) throw Error("down");
    };
    own.AddTo(topology, "s", {.on_error = {.retries = 1, .first_wait = milliseconds(0)}})
        .Of("out")
        .Apply(PartitionPersist("p", Delivery::kNonTransactional, {"n"}, write));
    const auto compiled = topology.Compile().value();
    ASSERT_TRUE(compiled->Open({.log = [](std::string_view) {}}).ok());
    spout.Add({1});
    const auto runner = compiled->NewRunner("s").value();
    runner->Start();
    EXPECT_EQ(runner->Settle().ok(), failures == 1);
    runner->Stop();
    EXPECT_EQ(spout.Events(), std::string("open execute write write ") + (failures == 1 ? "ack1" : "fail1") + " close");
  }
}

TEST_F(Bolts, ASpoutThatThrowsFailsTheStreamAndHearsOfWhatItHadEmitted) {
  struct Broken : QueueSpout {
    void Next(storm::SpoutCollector& out) override {
      out.Emit({1}, 1);
      out.Emit({1, 2}, 2);
    }
  };
  const Broken broken;
  builder.SetSpout("out", broken, {"n"});
  EXPECT_EQ(FailureOf([this] { Start(); }),
            R"(spout "out", task 0: emitted 2 values to the stream "default", which has [n])");
  EXPECT_EQ(broken.Events(), "open fail1 close");
  EXPECT_EQ(seen.Take(), "[]");
}

TEST_F(Bolts, ATreeMayGoRoundACycle) {
  const auto down = [](const storm::Tuple& tuple, BasicCollector& out) {
    if (tuple[0].as_int() > 0) out.Emit({tuple[0].as_int() - 1});
  };
  builder.SetBolt("out", down, {"n"}, 2).ShuffleGrouping("in").ShuffleGrouping("out");
  spout.Add({7, 1});
  Start();
  EXPECT_EQ(spout.Events(), "open ack1 ack7 close");
  EXPECT_EQ(seen.Take(), "[[6],[0],[5],[4],[3],[2],[1],[0]]");
}

TEST(BoltProperties, EveryIdIsAckedOnceAndOnlyAfterAllItsLeaves) {
  for (uint32_t seed = 0; seed < 10; ++seed) {
    Faults faults(seed);
    const QueueSpout spout(true);
    const Capture seen;
    const FreeBolt flaky([&](const storm::Tuple& tuple, storm::Collector& out, size_t) {
      faults.MaybeCrash(30);
      if (faults.Below(30) == 0) return;
      for (const int bit : {0, 1}) out.Emit(tuple, {tuple[0].as_int() * 2 + bit});
      out.Ack(tuple);
    });
    storm::TopologyBuilder builder;
    builder.SetSpout("in", spout, {"n"}, 2);
    builder.SetBolt("a", flaky, {"n"}, 3).ShuffleGrouping("in");
    builder.SetBolt("b", flaky, {"n"}, 2).FieldsGrouping("a", {"n"});
    Topology topology;
    builder.AddTo(topology, "s").Of("b").Sink(seen.sink());
    for (int64_t n = 0; n < 50; ++n) spout.Add({n});
    Feeder feeder(topology, {.log = [](std::string_view) {}});
    std::set<int64_t> leaves;
    std::set<int64_t> acked;
    for (int round = 0; round < 100; ++round) {
      for (const Row& row : seen.TakeRows()) leaves.insert(row[0].as_int());
      std::istringstream events(spout.Events());
      for (std::string event; events >> event;) {
        if (!event.starts_with("ack")) continue;
        const int64_t id = std::stoll(event.substr(3));
        EXPECT_TRUE(acked.insert(id).second);
        for (int leaf = 0; leaf < 4; ++leaf) EXPECT_TRUE(leaves.contains(4 * id + leaf)) << id;
      }
      faults.Below(4) == 0 ? feeder.Restart() : feeder.Advance(milliseconds(20'000));
    }
    EXPECT_EQ(acked.size(), 50) << seed;
  }
}

TEST_F(Bolts, MistakesAreNamedWhenTheTopologyIsCompiled) {
  const auto refusal = [this](const std::function<void(storm::Declarer)>& declare, const storm::Options& options = {}) {
    storm::TopologyBuilder own;
    own.SetSpout("in", spout, {"n"});
    declare(own.SetBolt("out", Pass, {"n"}));
    Topology topology;
    own.AddTo(topology, "s", options);
    return Refusal(topology);
  };
  EXPECT_EQ(refusal([](auto d) { d.AllGrouping("in"); }), "");
  EXPECT_TRUE(Contains(refusal([](auto) {}), "bolt \"out\": it has no grouping and no ticks"));
  EXPECT_TRUE(Contains(refusal([](auto d) { d.AllGrouping("inn"); }), "no spout or bolt \"inn\"; did you mean \"in\""));
  EXPECT_TRUE(Contains(refusal([](auto d) { d.AllGrouping("in", "x"); }), "has no stream \"x\"; it has [default]"));
  EXPECT_TRUE(Contains(refusal([](auto d) { d.FieldsGrouping("in", {"m"}); }), "no field \"m\""));
  EXPECT_TRUE(
      Contains(refusal([](auto d) { d.AllGrouping("in").DirectGrouping("in"); }), "direct groupings and others"));
  EXPECT_TRUE(Contains(refusal([](auto d) { d.AllGrouping("in"); }, {.guarantee = Guarantee::kExactlyOnce}),
                       "a spout may repeat rows"));
}

}  // namespace
}  // namespace trident::testing
