// Users' own sources and stores.
#include "tests/storm_model/support.h"
#include "tests/trident/map_storage.h"
#include "trident/polled_source.h"

namespace trident::testing {
namespace {

// A disk that outlives its stores, and that may fail before or after any write.
class Disk final : public Storage {
 public:
  Disk(std::shared_ptr<const Entries>& entries, std::function<void()> fault)
      : entries_(entries), fault_(std::move(fault)) {}

  std::shared_ptr<const Moment> Now() override {
    const std::lock_guard lock(mutex_);
    return MomentOf(entries_);
  }

  void Write(std::span<const std::pair<std::string, std::string>> ranges, std::span<const Change> changes) override {
    const std::lock_guard lock(mutex_);
    fault_();
    entries_ = Changed(*entries_, ranges, changes);
    fault_();
  }

  void CopyTo(const std::filesystem::path& /*folder*/) override { FAIL(); }

 private:
  std::mutex mutex_;
  std::shared_ptr<const Entries>& entries_;
  std::function<void()> fault_;
};

const Schema kSchema = {{"key", Type::kInt}, {"n", Type::kInt}};

// With `faults`, each fetch gives some other number of rows.
SourceSpec LogOf(std::vector<Row> log, PolledSourceOptions options = {}, Faults* faults = nullptr) {
  const auto fetch = [log = std::move(log), faults](const std::string& position, size_t most) {
    const size_t first = position.empty() ? 0 : std::stoul(position);
    const size_t end = std::min(log.size(), first + std::min(most, faults != nullptr ? 1 + faults->Below(9) : most));
    return Fetched{{log.begin() + first, log.begin() + end}, std::to_string(end)};
  };
  return PolledSource("log", kSchema, fetch, std::move(options));
}

// Sums a random log into two maps and a state, through crashes, and returns how many totals are wrong.
size_t WrongTotals(uint32_t seed, Delivery delivery, Replays replays, Guarantee guarantee = Guarantee::kExactlyOnce) {
  Faults faults(seed);
  std::vector<Row> log;
  std::map<int64_t, std::pair<int64_t, std::string>> expected;
  for (int n = 1; n <= 80; ++n) {
    const auto key = static_cast<int64_t>(faults.Below(10));
    log.push_back({key, n});
    expected[key].first += n;
    expected[key].second += "/" + std::to_string(n);
  }
  const auto sums = std::make_shared<BytesMap>();
  const auto trails = std::make_shared<BytesMap>();
  sums->before_put = trails->before_put = [&] { faults.MaybeCrash(20); };

  Topology topology;
  const Stream rows = topology.NewStream("s", LogOf(log, {replays}, &faults), {guarantee});
  const State latest = topology.NewState("latest");
  rows.Apply(PersistentAggregate({"sums", sums, delivery}, {"key"}, {"n"}, Sum(), {"sum"})).StatePut(latest);
  const Aggregator trail = Reducer("", [](const std::string& text, int n) { return text + "/" + std::to_string(n); });
  rows.Apply(PersistentAggregate({"trails", trails, delivery}, {"key"}, {"n"}, trail, {"trail"}));
  topology.NewDrpcStream("latest").Map({"args"}, ToInt(), {"k"}).StateQuery(latest, {"k"}, {"n"}).ReplyText("n");

  auto disk = std::make_shared<const Entries>();
  Engine* const engine = Variants()[seed % Variants().size()].engine;
  std::optional<Feeder> feeder;
  size_t lives = 0;
  while (!feeder && ++lives < 1000) {
    const auto store =
        NewStore({.open_storage = [&] { return std::make_unique<Disk>(disk, [&] { faults.MaybeCrash(25); }); },
                  .collide_hashes = engine->options().collide_hashes});
    const std::string failure = FailureOf([&] {
      feeder.emplace(topology, FeederOptions{.store = store, .engine = engine, .log = [](std::string_view) {}});
    });
    EXPECT_TRUE(failure.empty() || Contains(failure, "crash")) << failure;
  }
  EXPECT_GT(lives, 1);
  size_t wrong = 0;
  for (const auto& [key, totals] : expected) {
    wrong += sums->ValueOf({key}) != Value(totals.first) || trails->ValueOf({key}) != Value(totals.second) ||
             feeder.value().Execute("latest", std::to_string(key)) != std::to_string(totals.first);
  }
  return wrong;
}

TEST(MapStates, KeepExactTotalsThroughCrashes) {
  for (uint32_t seed = 0; seed < 25; ++seed) {
    SCOPED_TRACE(seed);
    EXPECT_EQ(WrongTotals(seed, Delivery::kTransactional, Replays::kIdentical), 0);
    EXPECT_EQ(WrongTotals(seed, Delivery::kOpaque, Replays::kIdentical), 0);
    EXPECT_EQ(WrongTotals(seed, Delivery::kOpaque, Replays::kOpaque), 0);
  }
}

TEST(MapStates, CountTwiceWithoutAContract) {
  EXPECT_GT(WrongTotals(1, Delivery::kNonTransactional, Replays::kOpaque, Guarantee::kAtLeastOnce), 0);
}

TEST(MapStates, AreRefusedWhereTheyCannotBeExact) {
  const auto map = std::make_shared<BytesMap>();
  const auto refusal = [&](const MapState& state, int writers) {
    Topology topology;
    const Stream rows = topology.NewStream("s", LogOf({}));
    while (writers-- > 0) rows.Apply(PersistentAggregate(state, {"key"}, {}, Count(), {"count"}));
    return Refusal(topology);
  };
  EXPECT_TRUE(Contains(refusal(TransactionalMap("m", map), 1), "cannot give the same batch again"));
  EXPECT_TRUE(Contains(refusal(NonTransactionalMap("m", map), 1), "would get rows twice"));
  EXPECT_TRUE(Contains(refusal(OpaqueMap("m", map), 2), "an earlier step writes the map \"m\" too"));
  EXPECT_EQ(refusal(OpaqueMap("m", map), 1), "");
}

TEST(MapStates, RefuseARunThatWouldAddTheSameRowsAgain) {
  const auto map = std::make_shared<BytesMap>();
  Topology topology;
  topology.NewStream("s", LogOf({{1, 5}})).Apply(PersistentAggregate(OpaqueMap("m", map), {}, {"n"}, Sum(), {"sum"}));
  Feeder(topology).Restart();
  EXPECT_TRUE(Contains(FailureOf([&] { Feeder again(topology); }), "holds an earlier run's rows"));
  EXPECT_EQ(map->ValueOf({}), Value(5));
}

TEST(MapStates, GoOnFromWhatAnAggregatorSavesAndAnswerCallsInOneGet) {
  const auto map = std::make_shared<BytesMap>();
  const MapState means = OpaqueMap("means", map);
  const Capture seen;
  Topology topology;
  topology.NewStream("s", PushSource(kSchema))
      .Apply(PersistentAggregate(means, {"key"}, {"n"}, Avg(), {"mean"}))
      .Sink(seen.sink());
  topology.NewDrpcStream("f").Map({"args"}, JsonRows(), {"key"}).StateQuery(MapGet(means), {"key"}, {"mean"});
  Feeder feeder(topology);
  feeder.Feed("s", {{1, 1}, {2, 5}, {1, 2}});
  feeder.Feed("s", {{1, 7}, {1, 0}});
  EXPECT_EQ(seen.Take(), "[[1,1.5],[2,5.0],[1,2.5]]");
  map->gets = 0;
  EXPECT_EQ(feeder.Execute("f", "[[2],[3],[1]]"), "[[2,5.0],[3,null],[1,2.5]]");
  EXPECT_EQ(map->gets, 1);

  map->entries[ToBytes(Value::List({3}))] = ToBytes(7);
  EXPECT_TRUE(Contains(FailureOf([&] { feeder.Feed("s", {{3, 1}}); }), "the int 7, which no map state has put"));
}

TEST(MapStates, SkipNoRowsWhileTheStoreIsDown) {
  struct Down : BytesMap {
    std::vector<Value> MultiGet(std::span<const Value> /*keys*/) override { throw std::runtime_error("down"); }
  };
  Topology topology;
  topology.NewStream("s", PushSource(kSchema), {.on_error = {.then = OnError::Then::kSkip}})
      .Apply(PersistentAggregate(TransactionalMap("m", std::make_shared<Down>()), {"key"}, {}, Count(), {"count"}));
  Feeder feeder(topology);
  EXPECT_TRUE(Contains(FailureOf([&] { feeder.Feed("s", {{1, 1}}); }), "MultiGet: down"));
  EXPECT_EQ(feeder.status("s").counts.skipped, 0);
}

TEST(PartitionPersist, WritesNothingOfATrialOrAFailedBatch) {
  for (const Delivery delivery : {Delivery::kTransactional, Delivery::kOpaque, Delivery::kAtLeastOnce}) {
    const auto map = std::make_shared<BytesMap>();
    const Capture dead;
    std::string written;
    const auto update = [&](const BatchInfo& batch, std::span<const Tuple> rows) {
      StagedUpdate staged{.commit = [&written, &batch, rows] {
        for (const Tuple row : rows) written += std::to_string(batch.id) + ":" + ToJson(row[0]) + " ";
      }};
      for (const Tuple row : rows) staged.new_values.push_back({row[0].as_int() * 2});
      return staged;
    };
    Topology topology;
    const OnError skip{.then = OnError::Then::kSkip, .dead_letters = dead.sink()};
    topology.NewStream("s", PushSource(kSchema), {.on_error = skip})
        .Apply(PartitionPersist("p", delivery, {"n"}, update, {"twice"}))
        .Filter({"twice"}, [](int twice) { return twice == 4 ? throw Error("four") : true; })
        .Apply(PersistentAggregate({"m", map, delivery}, {}, {"twice"}, Sum(), {"sum"}));
    Feeder feeder(topology);
    feeder.Feed("s", {{0, 1}, {0, 2}, {0, 3}});
    feeder.Feed("s", {{0, 4}});
    EXPECT_EQ(written, "1:1 1:3 2:4 ");
    EXPECT_EQ(map->ValueOf({}), Value(16));
    EXPECT_EQ(dead.TakeRows().size(), 1);
  }
}

TEST(PolledSource, SetsAsideRowsThatDoNotFitAndTellsOfCommits) {
  const Capture seen;
  const Capture dead;
  std::string told;
  Topology topology;
  const PolledSourceOptions options{.finite = true, .committed = [&](const std::string& at) { told += at + " "; }};
  topology
      .NewStream("s", LogOf({{1, 1}, {2}, {3, "\xFF"}, {4, 1.5}, {5, 5}}, options),
                 {.on_error = {.then = OnError::Then::kSkip, .dead_letters = dead.sink()}, .max_rows = 2})
      .Sink(seen.sink());
  const Feeder feeder(topology);
  EXPECT_EQ(seen.Take(), "[[1,1],[5,5]]");
  EXPECT_EQ(told, "2 4 5 ");
  EXPECT_EQ(feeder.status("s").state, StreamStatus::State::kEnded);
  const std::string letters = dead.Take();
  for (const char* cause : {"1 value for 2 fields", "is not UTF-8", "not the double 1.5"}) {
    EXPECT_TRUE(Contains(letters, cause));
  }
}

TEST(PolledSource, RefusesRowsThatWouldComeForEver) {
  Topology topology;
  topology.NewStream("s", PolledSource("stuck", kSchema, [](const std::string&, size_t) { return Fetched{{{1, 1}}}; }));
  EXPECT_TRUE(Contains(FailureOf([&] { Feeder feeder(topology); }), "\"stuck\": it gave rows but no new position"));
}

}  // namespace
}  // namespace trident::testing
