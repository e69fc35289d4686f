// The C++ API. Answer also checks that every engine variant agrees.
#include <atomic>
#include <mutex>
#include <optional>
#include <stdexcept>

#include "tests/trident/support.h"

namespace trident::testing {
namespace {

using Steps = std::function<void(const Stream&)>;
using Values = std::span<const ValueView>;

Topology With(const Steps& steps) {
  Topology topology;
  steps(topology.NewDrpcStream("f"));
  return topology;
}

Stream WordsOf(const Stream& args) { return args.Map({"args"}, Split(), {"w"}); }
Stream PairsOf(const Stream& args) { return args.Map({"args"}, JsonRows(), {"k", "v"}); }

// "0 1 2 ... ", and the same without spaces.
std::pair<std::string, std::string> Numbers(int count) {
  std::pair<std::string, std::string> texts;
  for (int i = 0; i < count; ++i) {
    texts.first += std::to_string(i) + " ";
    texts.second += std::to_string(i);
  }
  return texts;
}

Aggregator Concatenation(const std::string& zero) {
  return Combiner([](std::string_view word) { return std::string(word); },
                  [](std::string a, const std::string& b) { return a += b; }, zero);
}

Aggregator EachValue() {
  return GeneralAggregator([] { return Row(); }, [](Row& seen, ValueView value) { seen.emplace_back(value); },
                           [](Row& seen, Emitter<Value>& out) {
                             for (const Value& value : seen) out.Emit(value);
                           });
}

TEST(Lambdas, TakeAndReturnEveryType) {
  const Topology topology = With([](const Stream& args) {
    args.Map({"args"}, JsonRows(), {"b", "i", "d", "s", "l"})
        .Map({"b", "i", "d", "s", "l"},
             [](bool b, int i, double d, const std::string& s, std::vector<int64_t> l) {
               l.push_back(i);
               return std::tuple(!b, d / 2, s + "!", l, std::optional<int>(), Bytes{"\xff"});
             },
             {"1", "2", "3", "4", "5", "6"});
  });
  EXPECT_EQ(Answer(topology, R"([[true,2,3,"é",[1]]])"), R"([[false,1.5,"é!",[1,2],null,"/w=="]])");
  EXPECT_EQ(Answer(topology, R"([[true,null,3,"",[]]])"), "[[null,null,null,null,null,null]]");
  EXPECT_TRUE(Contains(Answer(topology, R"([[true,4294967296,3,"",[]]])"), "int overflow"));
  EXPECT_TRUE(Contains(Answer(topology, R"([[true,1.0,3,"",[]]])"), "expected int, but got the double 1.0"));
}

TEST(Lambdas, SeeNullsOnlyIfTheyCanHoldThem) {
  const auto answer = [](const Steps& steps) {
    return Answer(With([&](const Stream& args) { steps(PairsOf(args)); }), "[[1,null],[2,5]]");
  };
  EXPECT_EQ(answer([](const Stream& s) { s.Map({"v"}, [](std::optional<int> v) { return v.value_or(0); }, {"v"}); }),
            "[[0],[5]]");
  EXPECT_EQ(answer([](const Stream& s) { s.FlatMap({"v"}, [](int v, Emitter<int>& out) { out.Emit(v); }, {"v"}); }),
            "[[5]]");
  EXPECT_EQ(answer([](const Stream& s) { s.Filter({"v"}, [](int /*v*/) { return true; }); }), "[[2,5]]");
  EXPECT_EQ(answer([](const Stream& s) { s.Filter({"v"}, Negate([](int /*v*/) { return true; })); }), "[[1,null]]");
  EXPECT_EQ(answer([](const Stream& s) { s.Filter({"k", "v"}, [](Tuple row) { return row[1].is_null(); }); }),
            "[[1,null]]");
}

TEST(Lambdas, MayEmitFromABufferThatTheyUseAgain) {
  const auto prefixes = [](std::string_view word, Emitter<std::string_view, size_t>& out) {
    std::string buffer;
    for (const char letter : word) {
      buffer.insert(buffer.begin(), letter);
      out.Emit(buffer, buffer.size());
    }
  };
  EXPECT_EQ(Answer(With([&](const Stream& args) { WordsOf(args).Each({"w"}, prefixes, {"p", "n"}); }), "ab c"),
            R"([["ab","a",1],["ab","ba",2],["c","c",1]])");
}

TEST(Lambdas, FailOnlyTheirOwnCall) {
  const auto compiled = Compile(With([](const Stream& args) {
    WordsOf(args).Filter({"w"}, [](std::string_view word) {
      if (word == "std") throw std::out_of_range("too far");
      if (word == "code") throw Error(absl::StatusCode::kPermissionDenied, "not yours");
      if (word == "int") throw 7;
      return true;
    });
  }));
  EXPECT_EQ(Answer(*compiled, "f", "a std"), R"(INVALID_ARGUMENT: function "f", step 2 (filter): too far)");
  EXPECT_EQ(Answer(*compiled, "f", "code"), R"(PERMISSION_DENIED: function "f", step 2 (filter): not yours)");
  EXPECT_TRUE(Contains(Answer(*compiled, "f", "int"), "INVALID_ARGUMENT"));
  EXPECT_EQ(Answer(*compiled, "f", "b"), R"([["b"]])");
}

TEST(Aggregators, SeeRowsInInputOrder) {
  const auto [words, joined] = Numbers(700);
  const Aggregator reducer = Reducer(">", [](std::string all, std::string_view word) { return all += word; });
  for (const Aggregator& aggregator : {Concatenation(">"), NonBlocking(Concatenation(">")), reducer}) {
    const Topology whole = With([&](const Stream& args) { WordsOf(args).Aggregate({"w"}, aggregator, {"all"}); });
    EXPECT_EQ(Answer(whole, words), "[[\">" + joined + "\"]]");
    EXPECT_EQ(Answer(whole, ""), R"([[">"]])");
    const Topology grouped = With([&](const Stream& args) {
      WordsOf(args).Each({"w"}, Length(), {"n"}).GroupBy({"n"}).Aggregate({"w"}, aggregator, {"all"}).Sort({"n"});
    });
    EXPECT_EQ(Answer(grouped, words),
              "[[1,\">0123456789\"],[2,\">" + joined.substr(10, 180) + "\"],[3,\">" + joined.substr(190) + "\"]]");
    EXPECT_EQ(Answer(grouped, ""), "[]");
  }
}

TEST(Aggregators, GeneralOneEmitsAnyNumberOfRows) {
  const Topology each = With([](const Stream& args) { WordsOf(args).PartitionAggregate({"w"}, EachValue(), {"w"}); });
  const std::string words = Numbers(500).first;
  EXPECT_EQ(Answer(each, words), Answer(With(WordsOf), words));
  EXPECT_EQ(Answer(each, ""), "[]");
}

TEST(Aggregators, ChainGivesTheCrossProduct) {
  const std::vector<Aggregation> chain = {
      {{"k"}, EachValue(), {"a"}}, {{}, Count(), {"n"}}, {{"v"}, EachValue(), {"b"}}};
  const Topology whole = With([&](const Stream& args) { PairsOf(args).ChainedAggregate(chain); });
  EXPECT_EQ(Answer(whole, R"([[1,"x"],[2,"y"]])"), R"([[1,2,"x"],[1,2,"y"],[2,2,"x"],[2,2,"y"]])");
  EXPECT_EQ(Answer(whole, "[]"), "[]");
  const Topology grouped = With([&](const Stream& args) { PairsOf(args).GroupBy({"k"}).ChainedAggregate(chain); });
  EXPECT_EQ(SortedRows(Answer(grouped, "[[1,5],[2,6],[1,7]]")),
            SortedRows("[[1,1,2,5],[1,1,2,7],[1,1,2,5],[1,1,2,7],[2,2,1,6]]"));
}

TEST(Aggregators, GoOnFromAState) {
  const auto [words, joined] = Numbers(200);
  Topology topology;
  WordsOf(topology.NewDrpcStream("f")).PersistentAggregate(topology.NewState("s"), {"w"}, Concatenation(""), {"all"});
  for (const Variant& variant : Variants()) {
    const auto compiled = Compile(topology, *variant.engine);
    EXPECT_EQ(Answer(*compiled, "f", "a b"), R"([["ab"]])");
    EXPECT_EQ(Answer(*compiled, "f", words), "[[\"ab" + joined + "\"]]");
  }
}

TEST(MultiReduce, RunsOnceOrForEachKey) {
  using Texts = std::array<std::string, 3>;
  const MultiReducer sides(
      [](Values group) { return Texts{"", "", ToJson(ValueView::List(group))}; },
      [](Texts& texts, size_t stream, Values row) { texts[stream] += ToJson(row[0]); },
      [](Texts& texts, Emitter<std::string>& out) { out.Emit(texts[2] + texts[0] + "|" + texts[1]); });
  const Topology once =
      With([&](const Stream& args) { MultiReduce({{PairsOf(args), {"k"}}, {PairsOf(args), {"v"}}}, sides, {"r"}); });
  EXPECT_EQ(Answer(once, "[[1,2],[3,4],[5,6]]"), R"([["[]135|246"]])");
  EXPECT_EQ(Answer(once, "[]"), R"([["[]|"]])");
  const Topology keyed = With([&](const Stream& args) {
    const Stream pairs = PairsOf(args);
    MultiReduce({{pairs.GroupBy({"k"}), {"v"}}, {pairs.GroupBy({"v"}), {"k"}}}, sides, {"r"}).Sort({"r"});
  });
  EXPECT_EQ(Answer(keyed, "[[1,2],[1,3],[2,1]]"), R"([["[1]23|2"],["[2]1|1"],["[3]|1"]])");
}

TEST(Comparators, OrderRowsStably) {
  const Comparator shorter = [](Tuple a, Tuple b) { return a[0].text().size() < b[0].text().size(); };
  const auto answer = [](const Steps& steps) {
    return Answer(With([&](const Stream& args) { steps(WordsOf(args)); }), "ccc z bb a ddd yy");
  };
  EXPECT_EQ(answer([&](const Stream& s) { s.Sort({"w"}, shorter); }), R"([["z"],["a"],["bb"],["yy"],["ccc"],["ddd"]])");
  EXPECT_EQ(answer([&](const Stream& s) { s.FirstN(3, {"w"}, shorter); }), R"([["z"],["a"],["bb"]])");
  EXPECT_EQ(answer([&](const Stream& s) { s.Min({"w"}, shorter); }), R"([["a"]])");
  EXPECT_EQ(answer([&](const Stream& s) { s.Max({"w"}, shorter); }), R"([["ddd"]])");
}

TEST(Comparators, ThatContradictThemselvesLoseNoRow) {
  const std::string words = Numbers(300).first;
  const Topology sorted =
      With([](const Stream& args) { WordsOf(args).Sort({"w"}, [](Tuple /*a*/, Tuple /*b*/) { return true; }); });
  EXPECT_EQ(SortedRows(Answer(*Compile(sorted), "f", words)), SortedRows(Answer(With(WordsOf), words)));
}

TEST(Streams, RoutingHintsChangeNothing) {
  const std::string words = Numbers(300).first;
  const Topology routed = With([](const Stream& args) {
    const Stream spread = args.Shuffle().Apply(WordsOf).ParallelismHint(8).PartitionBy({"w"}).Broadcast();
    spread.LocalOrShuffle().IdentityPartition().Global().BatchGlobal();
  });
  EXPECT_EQ(Answer(routed, words), Answer(With(WordsOf), words));
  EXPECT_TRUE(Contains(Refusal(With([](const Stream& args) { args.PartitionBy({"arg"}); })), R"(no field "arg")"));
}

TEST(Streams, ABranchThatIsNotTheReplyStillRuns) {
  std::atomic<int> seen = 0;
  const Topology topology = With([&](const Stream& args) {
    WordsOf(args).Peek([&](Tuple row) { seen += static_cast<int>(row.size()); });
    args.Map({"args"}, Length(), {"n"});
  });
  EXPECT_EQ(Answer(*Compile(topology), "f", "a b c"), "[[5]]");
  EXPECT_EQ(seen, 3);
}

TEST(StaticStates, LookUpAChunkAtOnce) {
  std::atomic<int> look_ups = 0;
  const StaticState lengths([&](std::span<const Tuple> keys) {
    ++look_ups;
    std::vector<Row> rows;
    for (const Tuple key : keys) rows.push_back(key[0] == "miss" ? Row() : Row{key[0].text().size(), key[0]});
    return rows;
  });
  const Topology topology = With([&](const Stream& args) { WordsOf(args).StateQuery(lengths, {"w"}, {"n", "copy"}); });
  EXPECT_EQ(Answer(*Compile(topology), "f", "a miss bb"), R"([["a",1,"a"],["miss",null,null],["bb",2,"bb"]])");
  EXPECT_EQ(look_ups, 1);
  const StaticState silent([](std::span<const Tuple> /*keys*/) { return std::vector<Row>(); });
  EXPECT_TRUE(Contains(Answer(With([&](const Stream& args) { args.StateQuery(silent, {"args"}, {"v"}); }), ""),
                       "the look-up returned 0 rows for 1 key"));
}

struct Journal {
  explicit Journal(std::string& text) : text(text += "made ") {}
  ~Journal() { text += "dropped"; }

  std::string& text;
};

struct Hooked {
  void Prepare(Services& services) { (journal = &services.Get<Journal>())->text += "prepare-" + name + " "; }
  void Cleanup() const { journal->text += "cleanup-" + name + " "; }
  bool operator()() const { return journal != nullptr; }

  std::string name;
  Journal* journal = nullptr;
};

TEST(Hooks, RunOnceAroundAllCallsWithOneService) {
  std::string events;
  Topology topology;
  topology.NewDrpcStream("f").Filter({}, Hooked{"a"}).Filter({}, Hooked{"b"});
  EXPECT_TRUE(Contains(Refusal(topology), "step 1 (filter): no service of the type"));

  topology.Provide<Journal>([&] { return std::make_unique<Journal>(events); });
  auto plan = Compile(topology)->functions()[0];
  EXPECT_EQ(plan->Execute({.args = "x"})->text, R"([["x"]])");
  EXPECT_EQ(events, "made prepare-a prepare-b ");
  plan = nullptr;
  EXPECT_EQ(events, "made prepare-a prepare-b cleanup-b cleanup-a dropped");

  events.clear();
  topology.NewDrpcStream("f");
  EXPECT_TRUE(Contains(Refusal(topology), "the name is taken"));
  EXPECT_EQ(events, "made prepare-a prepare-b cleanup-b cleanup-a dropped");
}

TEST(PlanErrors, NameTheStepAndTheCause) {
  const auto refusal = [](const Steps& steps) { return Refusal(With(steps)); };
  EXPECT_EQ(refusal([](const Stream& s) { WordsOf(s).Project({"W"}); }),
            R"(function "f", step 2 (project): no field "W"; the stream has [w]; did you mean "w"?)");
  EXPECT_TRUE(Contains(refusal([](const Stream& s) { s.Filter({"args"}, [](int n) { return n > 0; }); }),
                       R"(takes int, but the field "args" holds string)"));
  EXPECT_TRUE(Contains(refusal([](const Stream& s) { s.Filter({}, [](int n) { return n > 0; }); }), "takes 1 field"));
  EXPECT_TRUE(Contains(refusal([](const Stream& s) { s.Merge({Topology().NewDrpcStream("g")}); }),
                       R"(a stream of function "g" cannot be used here)"));
  EXPECT_TRUE(Contains(refusal([](const Stream& s) { s.Output("o"); }), "only a batch plan has outputs"));
}

TEST(BatchPlans, HaveSeveralInputsAndOutputs) {
  const Schema sale_fields = {{"item", Type::kInt}, {"price", Type::kDouble}};
  const Schema item_fields = {{"item", Type::kInt}, {"name", Type::kString}};
  Topology topology;
  const Batch batch = topology.NewBatch("report");
  const Stream sold = batch.Input("sales", sale_fields);
  sold.Aggregate(Count(), {"n"}).Output("count");
  sold.Join(batch.Input("items", item_fields), {"item"})
      .GroupBy({"name"})
      .Aggregate({"price"}, Sum(), {"sum"})
      .Sort({"name"})
      .Output("sums");

  for (const Variant& variant : Variants()) {
    TableBuilder sales(sale_fields);
    for (int i = 0; i < 300; ++i) sales.Add({i % 3, i < 30 ? ValueView() : 0.5});
    EXPECT_THROW(sales.Add({1, "text"}), Error);
    TableBuilder items(item_fields);
    items.Add({0, "a name of more than sixteen bytes"});
    items.Add({1, "b"});
    Tables inputs = {{"sales", std::move(sales).Finish()}};
    auto plan = *Compile(topology, *variant.engine)->Find("report");
    EXPECT_TRUE(Contains(plan->RunBatch(inputs).status().ToString(), R"(no table was given for the input "items")"));

    inputs["items"] = std::move(items).Finish();
    const absl::StatusOr<Tables> outputs = plan->RunBatch(inputs);
    inputs.clear();
    plan = nullptr;
    ASSERT_TRUE(outputs.ok()) << outputs.status();
    EXPECT_EQ(outputs->at("count").at(0, 0), 300);
    ASSERT_EQ(outputs->at("sums").size(), 2);
    EXPECT_EQ(outputs->at("sums").at(0, 0), "a name of more than sixteen bytes");
    EXPECT_EQ(outputs->at("sums").at(1, 1), 45.0);
  }
}

TEST(Calls, CarryBytesButNotBrokenText) {
  const auto echo = Compile(With([](const Stream& args) { args.ReplyText("args"); }))->functions()[0];
  const std::string binary("\xff\0\x80", 3);
  const absl::StatusOr<Reply> reply = echo->Execute({.args = binary, .bytes = true});
  EXPECT_EQ(reply->text, binary);
  EXPECT_TRUE(reply->bytes);
  EXPECT_FALSE(echo->Execute({.args = "é"})->bytes);
  for (const char* broken : {"\xff", "a\xc3", "\xc0\x80", "\xed\xa0\x80", "\xf4\x90\x80\x80"}) {
    EXPECT_TRUE(Contains(echo->Execute({.args = broken}).status().ToString(), "not valid UTF-8"));
  }
  const auto split = Compile(With(WordsOf))->functions()[0];
  EXPECT_EQ(split->Execute({.args = "a b", .bytes = true})->text, R"([["a"],["b"]])");
  EXPECT_TRUE(Contains(split->Execute({.args = binary, .bytes = true}).status().ToString(), "not valid UTF-8"));
}

TEST(Calls, GiveTypedRowsThatOutliveOtherCalls) {
  const Topology topology = With([](const Stream& args) { WordsOf(args).Each({"w"}, ToDouble(), {"n"}); });
  for (const Variant& variant : Variants()) {
    auto plan = Compile(topology, *variant.engine)->functions()[0];
    const Table rows = plan->Execute({.args = Numbers(200).first, .typed_rows = true})->rows.value();
    EXPECT_EQ(plan->Execute({.args = "", .typed_rows = true})->rows.value().size(), 0);
    plan = nullptr;
    EXPECT_EQ(rows.schema()[1].name, "n");
    EXPECT_EQ(rows.schema()[1].type, Type::kDouble);
    ASSERT_EQ(rows.size(), 200);
    for (size_t row = 0; row < rows.size(); ++row) {
      EXPECT_EQ(rows.at(row, 0), ValueView(std::to_string(row)));
      EXPECT_EQ(rows.at(row, 1), static_cast<double>(row));
    }
  }
}

}  // namespace
}  // namespace trident::testing
