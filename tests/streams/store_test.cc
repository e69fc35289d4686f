#include "trident/state/store.h"

#include <thread>

#include "tests/streams/rig.h"
#include "tests/temp_folder.h"
#include "trident/data/codec.h"
#include "trident/text/message.h"

namespace trident::testing {
namespace {

using namespace std::string_literals;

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

TEST(DiskFormat, OfValues) {
  const Value value = Value::List({Value(), true, -65, 1.5, "é", Bytes{"\xFF"}, Value::Map({{"k", 1}})});
  const std::string bytes = "\6\7\0\1\1\2\x81\1\3\0\0\0\0\0\0\xF8\x3F\4\2é\5\1\xFF\7\2\4\1k\2\2"s;
  EXPECT_EQ(Encode(value), bytes);
  EXPECT_EQ(Decode(bytes), value);
  for (size_t size = 0; size < bytes.size(); ++size) EXPECT_THROW(Decode(bytes.substr(0, size)), Error);
  for (const int64_t end : {INT64_MIN, INT64_MAX}) EXPECT_EQ(Decode(Encode(end)), Value(end));
}

TEST(DiskFormat, OfEntriesAndTheCatalog) {
  Machine machine;
  machine.now = 100;
  Process(machine, Map("{ttl: 200ms}")).Call("put", R"([["a",3],[-0.0,"b"]])");
  const decltype(machine.disk)::element_type expected = {
      {"\0\0\0\0\4\1m"s,
       "\0\0\7\14\4\2id\2\2\4\4keys\2\2\4\6values\2\2\4\11key_names\6\1\4\1k"
       "\4\7kept_by\6\1\4\14count or sum\4\13value_names\6\1\4\5value"s},
      {"\0\0\0\1\3\0\0\0\0\0\0\0\0"s, "\xAC\2\0\4\1b"s},
      {"\0\0\0\1\4\1a"s, "\xAC\2\0\2\6"s}};
  EXPECT_EQ(*machine.disk, expected);
}

}  // namespace
}  // namespace trident::testing
