#include "trident/state/store.h"

#include <numeric>
#include <thread>

#include "tests/streams/rig.h"
#include "tests/temp_folder.h"
#include "trident/text/message.h"

namespace trident::testing {
namespace {

Topology Map(const std::string& options) {
  return Yaml("states: {m: " + options + R"(}
functions:
  put: [{map: {in: args, fn: json_rows, out: [k, v]}}, {state_update: {state: m, key: k, in: v, lua: "return v"}}]
  add: [{map: {in: args, fn: json_rows, out: [k, v]}}, {group_by: k},
        {persistent_aggregate: {state: m, in: v, fn: sum, out: v}}]
  fail: [{map: {in: args, fn: json_rows, out: [k, v]}}, {state_update: {state: m, key: k, in: v, lua: "return v"}},
         {filter: {lua: "error 'no'"}}]
  get: [{map: {in: args, fn: json_rows, out: [k, was]}}, {state_query: {state: m, in: k, out: v}}, {project: [k, v]}]
  scan: [{state_scan: {state: m, out: [k, v]}}, {project: [k, v]}]
  total: [{state_scan: {state: m, out: [k, v]}}, {aggregate: {in: v, fn: sum, out: total}}]
  clear: [{state_clear: {state: m}}]
)");
}

std::string RandomKey(std::mt19937& random) {
  const int64_t n = Draw(random, 0, 24);
  const Lines forms = {Cat(n),           Cat(n, ".0"), Cat("\"", n, "\""), Cat("\"", Repeated("long", n), "\""),
                       Cat("[", n, "]"), "null"};
  return forms[random() % forms.size()];
}

// The value and the expiry, by the key's JSON.
using Model = std::map<std::string, std::pair<std::string, int64_t>>;

void ChangeAtRandom(const Process& process, std::mt19937& random, int64_t expiry, Model& model) {
  const int64_t act = Draw(random, 0, 29);
  Model after = model;
  std::string rows;
  for (int64_t count = Draw(random, 1, act < 4 ? 80 : 6); count > 0; --count) {
    const std::string key = RandomKey(random);
    const std::string value = random() % 3 == 0 ? "null" : RandomKey(random);
    rows += Cat(rows.empty() ? "[[" : ",[", key, ",", value, "]");
    after[key] = {value, expiry};
    if (value == "null") after.erase(key);
  }
  rows += "]";
  if (act == 29) {
    EXPECT_EQ(process.Call("clear"), R"([[""]])");
    model.clear();
  } else if (act == 28) {
    EXPECT_TRUE(Contains(process.Call("fail", rows), "INVALID_ARGUMENT"));
  } else {
    EXPECT_EQ(process.Call("put", rows), rows);
    model = after;
  }
}

void CompareWithModel(Machine& machine, size_t seed) {
  std::mt19937 random = Seeded(seed);
  const bool expires = seed % 2 == 1;
  const Topology topology = Map(expires ? "{ttl: 100s}" : "{}");
  // RocksDB drops what has expired by the real clock.
  machine.now = int64_t{1} << 50;
  Model model;
  for (int life = 0; life < 4; ++life) {
    const Process process(machine, topology);
    for (int step = 0; step < 12; ++step) {
      if (step != 0) ChangeAtRandom(process, random, expires ? machine.now + 100'000 : INT64_MAX, model);
      machine.now += Draw(random, 0, 2) * 10'000;
      std::erase_if(model, [&](const auto& entry) { return entry.second.second <= machine.now; });
      Lines all;
      for (const auto& [key, value] : model) all.push_back(Cat("[", key, ",", value.first, "]"));
      ASSERT_EQ(process.Rows("scan"), Sorted(all)) << "seed " << seed << ", life " << life << ", step " << step;
      std::string some = "[";
      for (int i = 0; i < 20; ++i) {
        const std::string key = RandomKey(random);
        some += Cat("[", key, ",", model.contains(key) ? model[key].first : "null", i < 19 ? "]," : "]]");
      }
      ASSERT_EQ(process.Call("get", some), some) << "seed " << seed;
    }
  }
}

TEST(Store, AgreesWithAMap) {
  size_t seed = 0;
  for (const Variant& variant : Variants()) {
    for (const size_t cache : {0, 20'000, 1 << 30}) {
      SCOPED_TRACE(Cat(variant.name, ", cache of ", cache));
      Machine machine{.engine = variant.engine};
      machine.options.cache_bytes = cache;
      CompareWithModel(machine, ++seed);
    }
  }
}

class RocksDb : public ::testing::Test {
 protected:
  TempFolder folder_;
};

TEST_F(RocksDb, AgreesWithAMap) {
  for (const size_t seed : {100, 101, 102}) {
    Machine machine;
    machine.options = {[&] { return OpenRocksDb(folder_.path() / "deep" / Cat(seed)); }, seed == 102 ? 1U << 30 : 0};
    CompareWithModel(machine, seed);
  }
}

TEST_F(RocksDb, ACopyIsOneMomentAndAFolderHasOneOwner) {
  Machine machine;
  machine.options.open_storage = [&] { return OpenRocksDb(folder_.path() / "live"); };
  const Process live(machine, Map("{}"));
  live.Call("put", "[[1,2]]");
  ASSERT_TRUE(live.store->CopyTo(folder_.path() / "copy"));
  live.Call("put", "[[1,3]]");
  EXPECT_TRUE(Contains(RefusalOn(machine, "states: {m: {}}"), "cannot open the state in"));
  machine.options.open_storage = [&] { return OpenRocksDb(folder_.path() / "copy"); };
  EXPECT_EQ(Process(machine, Map("{}")).Call("scan"), "[[1,2]]");
}

TEST(Store, ReadersSeeOneMomentWhileWritersTakeTurns) {
  for (const size_t cache : {0, 1 << 30}) {
    Machine machine;
    machine.options.cache_bytes = cache;
    const Process process(machine, Map("{}"));
    std::vector<std::jthread> threads;
    threads.reserve(6);
    for (int thread = 0; thread < 6; ++thread) {
      threads.emplace_back([&, thread] {
        for (int i = 0; i < 100; ++i) {
          process.Call("add", Cat(R"([["all",1],[)", (i * 7 + thread) % 40, ",-1]]"));
          ASSERT_EQ(process.Call("total"), "[[0]]");
        }
      });
    }
    threads.clear();
    EXPECT_EQ(Process(machine, Map("{}")).Call("get", R"([["all",0]])"), R"([["all",600]])");
  }
}

TEST(Store, CommitsShareASyncAndAreHiddenUntilThen) {
  Machine machine;
  const std::shared_ptr<Store> store = NewStore(machine.options);
  StateSpec spec = RecordsSpec(Keeping::kDurable);
  const Slot slot = store->Open({&spec, 1})[0];
  const auto write = [&](int value) {
    const std::pair<std::string, Value> record("k", value);
    return store->Apply({.changes = {WriteRecords(slot, {&record, 1}, false)}});
  };
  machine.disk_gate.Set(false);
  Store::Ticket last = write(0);
  machine.disk_gate.AwaitArrival();
  for (int value = 1; value <= 50; ++value) last = write(value);
  EXPECT_EQ(ReadRecord(*(*store->newest())[slot], "k", 0, false), Value(50));
  EXPECT_EQ(ReadRecord(*(*store->committed())[slot], "k", 0, false), Value());
  machine.disk_gate.Set(true);
  EXPECT_EQ(AwaitCommit(*store, last), absl::OkStatus());
  EXPECT_EQ(ReadRecord(*(*store->committed())[slot], "k", 0, false), Value(50));
  EXPECT_EQ(machine.writes, 2);
}

std::string Folding(const std::string& keys, const std::string& fn) {
  return Cat("states: {m: {}}\nfunctions: {f: [{map: {lua: 'return 1, 2, 3', out: [a, b, v]}}, {group_by: [", keys,
             "]}, {persistent_aggregate: {state: m, in: v, fn: ", fn, ", out: n}}]}");
}

TEST(Store, RefusesARedeployThatWouldMisreadIt) {
  Machine machine;
  EXPECT_EQ(RefusalOn(machine, Folding("a", "max")), "");
  EXPECT_EQ(Process(machine, Yaml(Folding("a, b", "sum"))).Call("f"), "[[1,2,3]]");
  const auto before = machine.disk;
  EXPECT_TRUE(Contains(RefusalOn(machine, Folding("a", "sum")), "has 2 key fields and 1 value field, and would now"));
  EXPECT_TRUE(Contains(RefusalOn(machine, Folding("b, a", "sum")), "has the keys [a, b]"));
  EXPECT_TRUE(Contains(RefusalOn(machine, Folding("a, b", "avg")), "drpc state drop"));
  EXPECT_TRUE(Contains(RefusalOn(machine, "states: {m: {}}\nfunctions: {f: [{state_scan: {state: m, out: [k, v]}}]}"),
                       "but this step names 2 fields"));
  EXPECT_EQ(RefusalOn(machine, "states: {other: {}}"), "");
  EXPECT_EQ(machine.disk, before);
  EXPECT_EQ(Process(machine, Yaml(Folding("a, b", "sum"))).Call("f"), "[[1,2,6]]");
}

TEST(Store, TwoVersionsShareAStateOrTheFirstToWriteHasIt) {
  Machine machine;
  {
    const Process one(machine, Yaml(Folding("a", "sum")));
    const Process other(machine, Yaml(Folding("a, b", "max")), one.store);
    const Process same(machine, Yaml(Folding("a", "sum")), one.store);
    EXPECT_EQ(one.Call("f"), "[[1,3]]");
    EXPECT_EQ(same.Call("f"), "[[1,6]]");
    EXPECT_TRUE(Contains(other.Call("f"), "FAILED_PRECONDITION"));
  }
  EXPECT_EQ(Process(machine, Yaml(Folding("a", "sum"))).Call("f"), "[[1,9]]");
}

TEST(Store, EachAggregatorGoesOnFromWhatItStored) {
  const auto add = [](int64_t a, int64_t b) { return a + b; };
  for (const auto& [aggregator, expected] : std::vector<std::pair<Aggregator, std::string>>{
           {Combiner([](int64_t v) { return v; }, add, 0), "[[0,4],[1,8]]"},
           {Reducer(0.5, [](double sum, int64_t v) { return sum + static_cast<double>(v); }), "[[0,4.5],[1,8.5]]"},
           {Sum(), "[[0,4],[1,8]]"},
           {Min(), "[[0,0],[1,1]]"},
           {Max(), "[[0,2],[1,3]]"},
           {Avg(), "[[0,1.0],[1,2.0]]"},
           {CountDistinct(), "[[0,2],[1,2]]"},
           {Collect(), "[[0,[0,2,0,2]],[1,[1,3,1,3]]]"}}) {
    Machine machine;
    Topology topology;
    const auto rows = [](Emitter<int64_t, int64_t>& out) {
      for (int64_t v = 0; v < 4; ++v) out.Emit(v % 2, v);
    };
    topology.NewDrpcStream("f")
        .Map({}, rows, {"k", "v"})
        .GroupBy({"k"})
        .PersistentAggregate(topology.NewState("m"), {"v"}, aggregator, {"r"});
    Process(machine, topology).Call("f");
    EXPECT_EQ(Process(machine, topology).Rows("f"), SortedRows(expected)) << aggregator.name;
  }
}

TEST(Store, AMemoryStateOutlivesAVersionButNotTheProcess) {
  Machine machine;
  const std::shared_ptr<Store> store = NewStore(machine.options);
  Process(machine, Map("{store: memory}"), store).Call("put", "[[1,2]]");
  EXPECT_EQ(Process(machine, Map("{store: memory}"), store).Call("scan"), "[[1,2]]");
  EXPECT_EQ(Process(machine, Map("{store: memory}")).Call("scan"), "[]");
  EXPECT_EQ(machine.writes, 0);
}

// The keys from `first`, each with the value `first`.
std::shared_ptr<Layer> Numbers(int64_t first, size_t count) {
  auto layer = std::make_shared<Layer>(StateShape{1, 1});
  std::vector<int64_t> keys(count);
  std::iota(keys.begin(), keys.end(), first);
  std::vector<uint32_t> ids(count);
  Budget budget;
  Keys scratch(budget, false);
  const Column column{Type::kInt, keys.data()};
  layer->Insert({{&column, 1}, count}, scratch, ids.data());
  for (const uint32_t id : ids) layer->Set(id, [first](size_t /*field*/) { return first; });
  return layer;
}

TEST(Layers, LargeOnesAreMergedOnlyIfThatFreesMemory) {
  constexpr int64_t kLarge = 1 << 20;
  const std::shared_ptr<Layer> low = Numbers(0, kLarge);
  Layers layers = {low};
  Push(layers, Numbers(kLarge, kLarge), true, 0, false);
  EXPECT_EQ(layers.size(), 2);
  Push(layers, low, true, 0, false);
  ASSERT_EQ(layers.size(), 1);
  EXPECT_EQ(layers[0]->size(), 2 * kLarge);
}

TEST_F(RocksDb, LargeWritesKeepTheirPlaceAmongSmallOnes) {
  constexpr int kMany = 120'000;
  Machine machine;
  machine.options.open_storage = [&] { return OpenRocksDb(folder_.path()); };
  const auto write = [&](const Process& process, const std::shared_ptr<Layer>& layer) {
    StateSpec spec{.name = "m", .shape = layer->shape()};
    const Slot slot = process.store->Open({&spec, 1})[0];
    EXPECT_TRUE(AwaitCommit(*process.store, process.store->Apply({.changes = {{slot, false, layer}}})).ok());
  };
  {
    const Process process(machine, Map("{}"));
    process.Call("put", "[[0,1000],[1,1000],[2,1000]]");
    const std::shared_ptr<Layer> large = Numbers(1, kMany);
    large->Delete(1);
    write(process, large);
    process.Call("put", "[[3,7]]");
  }
  const Process process(machine, Map("{}"));
  EXPECT_EQ(process.Call("get", "[[0,0],[1,0],[2,0],[3,0]]"), "[[0,1000],[1,1],[2,null],[3,7]]");
  EXPECT_EQ(process.Call("total"), Cat("[[", 1000 + 7 + kMany - 2, "]]"));
}

}  // namespace
}  // namespace trident::testing
