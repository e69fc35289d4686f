// Users' own types in states and windows, and the feeder.
#include <set>

#include "tests/storm_model/support.h"

template <>
struct trident::Codec<std::set<std::string>> {
  static Value Encode(const std::set<std::string>& words) { return Value::List({words.begin(), words.end()}); }
  static std::set<std::string> Decode(ValueView list) {
    std::set<std::string> words;
    for (const ValueView word : list.items()) words.emplace(word.text());
    return words;
  }
};

namespace trident::testing {
namespace {

using std::chrono::milliseconds;

struct Seen {
  static auto Members() { return std::tuple(&Seen::rows, &Seen::words, &Seen::last); }

  int rows = 0;
  std::set<std::string> words;
  std::optional<std::string> last;
};

Seen Joined(Seen a, const Seen& b) {
  a.words.insert(b.words.begin(), b.words.end());
  return {a.rows + b.rows, a.words, b.last ? b.last : a.last};
}

Seen SeenOf(const std::string& word) { return {1, {word}, word}; }

TEST(Codec, KeepsAStructInStatesMapsAndWindows) {
  const Aggregator reducer = Reducer({}, [](Seen seen, const std::string& word) { return Joined(seen, SeenOf(word)); });
  for (const Aggregator& aggregator : {Combiner(&SeenOf, &Joined, {}), reducer}) {
    const Capture windows;
    const auto map = std::make_shared<BytesMap>();
    Topology topology;
    const State state = topology.NewState("seen");
    const Stream words = topology.NewStream("s", PushSource({{"word", Type::kString}}));
    words.PersistentAggregate(state, {"word"}, aggregator, {"seen"});
    words.Apply(PersistentAggregate(OpaqueMap("m", map), {}, {"word"}, aggregator, {"seen"}));
    words.Window({.size = milliseconds(20), .slide = milliseconds(10)}, {{{"word"}, aggregator, {"seen"}}})
        .Map({"seen"}, [](const Seen& seen) { return std::pair(seen.rows, seen.words.size()); }, {"rows", "words"})
        .Sink(windows.sink());
    topology.NewDrpcStream("f").StateQuery(state, {}, {"seen"}).ReplyText("seen");

    Feeder feeder(topology, {.start = 1000});
    feeder.Feed("s", {{"b"}, {"a"}});
    feeder.Advance(milliseconds(9));
    EXPECT_EQ(windows.Take(), "[]");
    feeder.Advance(milliseconds(1));
    feeder.Restart();
    feeder.Feed("s", {{"b"}});
    feeder.Advance(milliseconds(20));
    EXPECT_EQ(windows.Take(), "[[2,2],[3,2],[1,1]]");
    EXPECT_EQ(feeder.Execute("f"), R"([3,["a","b"],"b"])");
    EXPECT_EQ(ToJson(map->ValueOf({})), R"([3,["a","b"],"b"])");
  }
}

TEST(Codec, RefusesAValueOfAnotherShape) {
  Topology topology;
  topology.NewDrpcStream("f").Map({"args"}, JsonRows(), {"x"}).Map({"x"}, [](const Seen& x) { return x.rows; }, {"n"});
  EXPECT_EQ(Answer(topology, "[[[4,[],null]]]"), "[[4]]");
  EXPECT_TRUE(Contains(Answer(topology, "[[[4,[]]]]"), "a list of 2 values is no struct of 3 members"));
  EXPECT_TRUE(Contains(FailureOf([] { FromBytes("\xEE"); }), "damaged"));
}

TEST(RunningValues, OfPlainNumbersGoOnFromAStateAndAMap) {
  const Aggregator product = Combiner([](int64_t n) { return n; }, [](int64_t a, int64_t b) { return a * b; }, 1);
  const Aggregator halves = Reducer(0, [](double sum, int n) { return sum + n / 2.0; });
  for (const auto& [aggregator, expected] :
       {std::pair(product, R"([["a",2],["b",3],["b",15]])"), std::pair(halves, R"([["a",1.0],["b",1.5],["b",4.0]])")}) {
    const Capture from_state;
    const Capture from_map;
    Topology topology;
    const Stream rows = topology.NewStream("s", PushSource({{"key"}, {"n"}}));
    rows.GroupBy({"key"}).PersistentAggregate(topology.NewState("x"), {"n"}, aggregator, {"x"}).Sink(from_state.sink());
    rows.Apply(PersistentAggregate(OpaqueMap("m", std::make_shared<BytesMap>()), {"key"}, {"n"}, aggregator, {"x"}))
        .Sink(from_map.sink());
    Feeder feeder(topology);
    feeder.Feed("s", {{"a", 2}, {"b", 3}});
    feeder.Feed("s", {{"b", 5}});
    EXPECT_EQ(from_state.Take(), expected);
    EXPECT_EQ(from_map.Take(), expected);
  }
}

TEST(Feeder, ThrowsWhatWentWrongAndGoesOnAfterARestart) {
  const Capture seen;
  Topology topology;
  topology.NewStream("words", PushSource({{"word", Type::kString}})).Map({"word"}, ToInt(), {"n"}).Sink(seen.sink());
  topology.NewStream("ticks", TicksSource(milliseconds(10))).Sink(seen.sink());
  Feeder feeder(topology);
  EXPECT_TRUE(Contains(FailureOf([&] { feeder.Feed("word", {}); }), "did you mean \"words\"?"));
  EXPECT_TRUE(Contains(FailureOf([&] { feeder.Feed("ticks", {{1}}); }), "only one whose source is `push`"));
  EXPECT_TRUE(Contains(FailureOf([&] { feeder.Feed("words", {{1}}); }), "holds string"));
  EXPECT_TRUE(Contains(FailureOf([&] { feeder.Feed("words", {{"1"}, {"x"}}); }), "step 1 (map)"));
  feeder.Restart();
  feeder.Feed("words", {{"2"}});
  feeder.Advance(milliseconds(10));
  EXPECT_EQ(seen.Take(), "[[2],[10]]");
}

}  // namespace
}  // namespace trident::testing
