// Steps that share their work between lanes, with every lane made to take a part.
#include <latch>
#include <random>

#include "tests/must.h"
#include "tests/trident/support.h"

namespace trident::testing {
namespace {

constexpr int64_t kMorselRows = 200;

// The keys are few or many, and dense, sparse or text.
Table Facts() {
  std::mt19937 random(1);
  TableBuilder table({{"id", Type::kInt},
                      {"few", Type::kInt},
                      {"dense", Type::kInt},
                      {"sparse", Type::kInt},
                      {"text", Type::kString}});
  for (int64_t id = 0; id < 150 * kMorselRows; ++id) {
    const auto key = static_cast<int64_t>(random() % 5000);
    table.Add({id, key % 7, key, key * 1'000'003, std::string(key % 30, 'x') + std::to_string(key)});
  }
  return std::move(table).Finish();
}

using Steps = std::function<Stream(const Stream&)>;

std::string Result(const Steps& steps, size_t threads, size_t max_memory_bytes) {
  static const Table facts = Facts();
  Engine engine(
      {.threads = threads, .max_memory_bytes = max_memory_bytes, .chunk_rows = 64, .morsel_rows = kMorselRows});
  // No lane gets past its first row until each has one.
  std::latch started(static_cast<ptrdiff_t>(threads));
  const auto meet = [&started, threads](int64_t id) {
    if (id % kMorselRows == 0 && std::cmp_less(id / kMorselRows, threads)) started.arrive_and_wait();
    return true;
  };
  Topology topology;
  steps(topology.NewBatch("b").Input("facts", facts.schema()).Filter({"id"}, meet)).Output("rows");
  const Table rows = Must(Must(Compile(topology, engine)->Find("b"))->RunBatch({{"facts", facts}})).at("rows");
  std::string text;
  for (size_t row = 0; row < rows.size(); ++row) {
    for (size_t field = 0; field < rows.schema().size(); ++field) text += ToJson(rows.at(row, field)) + " ";
  }
  return text;
}

void ExpectAsOnOneThread(const Steps& steps, size_t max_memory_bytes = size_t{1} << 30) {
  const std::string expected = Result(steps, 1, max_memory_bytes);
  ASSERT_FALSE(expected.empty());
  for (const size_t threads : {2, 3, 4, 7})
    EXPECT_TRUE(Result(steps, threads, max_memory_bytes) == expected) << threads;
}

class ByKey : public ::testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(AllLanes, ByKey, ::testing::Values("few", "dense", "sparse", "text"));

TEST_P(ByKey, GroupsAreMergedIntoTheirFirstRowsOrder) {
  ExpectAsOnOneThread([](const Stream& rows) {
    return rows.GroupBy({GetParam()})
        .ChainedAggregate({{{"id"}, Sum(), {"sum"}}, {{"id"}, Min(), {"first"}}, {{"text"}, Max(), {"last"}}});
  });
}

TEST_P(ByKey, EachGroupSeesItsRowsInOrder) {
  const Aggregator reducer = Reducer(0, [](int64_t hash, int64_t id) { return (hash * 31 + id) % 1'000'003; });
  const Aggregator combiner = Combiner([](int64_t id) { return std::to_string(id) + ","; },
                                       [](std::string a, const std::string& b) { return a += b; }, "");
  for (const Aggregator& aggregator : {reducer, combiner, Collect()}) {
    // In little memory the lanes give up their own tables half way.
    for (const size_t bytes : {size_t{1} << 30, size_t{8} << 20}) {
      ExpectAsOnOneThread(
          [&](const Stream& rows) { return rows.GroupBy({GetParam()}).Aggregate({"id"}, aggregator, {"v"}); }, bytes);
    }
  }
}

TEST(InOrder, ACombinerHoldsNoRowsOfAMorselThatSwells) {
  const auto swell = [](int64_t id, Emitter<int64_t>& out) {
    for (int copy = 0; copy < (id / kMorselRows / 2 == 40 ? 5000 : 1); ++copy) out.Emit(id + copy);
  };
  const Aggregator last = Combiner([](int64_t n) { return n; }, [](int64_t /*a*/, int64_t b) { return b; }, 0);
  const Steps steps = [&](const Stream& rows) {
    return rows.Each({"id"}, swell, {"n"}).GroupBy({"dense"}).Aggregate({"n"}, last, {"v"});
  };
  EXPECT_TRUE(Result(steps, 2, size_t{8} << 20) == Result(steps, 1, size_t{8} << 20));
}

TEST_P(ByKey, AJoinGivesEachKeysRowsInOrder) {
  ExpectAsOnOneThread([](const Stream& rows) {
    const Stream some = rows.Filter({"id"}, CompareTo("<", GetParam() == "few" ? 5 : 3000)).Project({GetParam()});
    return some.Join(rows.Project({GetParam(), "id"}), {GetParam()}, {.type = JoinType::kFull});
  });
}

TEST_P(ByKey, ASortGivesItsKeysToo) {
  ExpectAsOnOneThread([](const Stream& rows) { return rows.Sort({GetParam(), "id"}, Order::kDescending); });
}

// Dense keys that repeat are numbered by their values, and others through a table.
TEST(Joining, GivesTheSameRowsByKeysOfAnyKind) {
  const auto by = [](const std::string& key) {
    const Steps steps = [&key](const Stream& rows) {
      const Stream some = rows.Filter({"id"}, CompareTo("<", 3000)).Project({key, "few"});
      const Stream other = rows.Filter({"dense"}, CompareTo(">", 100)).Filter({"few"}, CompareTo("<", 5));
      return some.Join(other.Project({key, "id"}), {key}, {.type = JoinType::kFull}).Project({"few", "id"});
    };
    return Result(steps, 2, size_t{1} << 30);
  };
  EXPECT_TRUE(by("dense") == by("sparse"));
  EXPECT_TRUE(by("dense") == by("text"));
}

TEST(Extremes, OfTextsGoByBytesWhateverFollowsThem) {
  std::mt19937 random(2);
  for (int round = 0; round < 200; ++round) {
    Row rows;
    std::vector<std::string> texts(4, std::string(random() % 20, 'm'));
    for (std::string& text : texts) {
      while (random() % 3 != 0) text += std::array{"m", "é", "a"}[random() % 3];
      rows.push_back(Value::List({text}));
    }
    const auto [least, greatest] = std::ranges::minmax(texts);
    const std::string steps =
        "{map: {in: args, fn: json_rows, out: t}}, {aggregate: [{in: t, fn: min, out: a}, {in: t, fn: max, out: b}]}";
    ASSERT_EQ(Answer(*CompileFile("functions: {f: [" + steps + "]}"), "f", ToJson(Value::List(rows))),
              ToJson(Value::List({Value::List({least, greatest})})));
  }
}

}  // namespace
}  // namespace trident::testing
