// Random texts, numbers and state changes against plain loops and maps.
#include <algorithm>
#include <map>

#include "absl/strings/str_split.h"
#include "tests/trident/model.h"
#include "tests/trident/support.h"

namespace trident::testing {
namespace {

std::string AsJson(const model::Rows& rows) {
  Row lists;
  for (const Row& row : rows) lists.push_back(Value::List(row));
  return ToJson(Value::List(lists));
}

std::string RandomText(Dice& dice, size_t pieces) {
  std::vector<std::string> alphabet = {"a", "a", "b", "é", "世", "→", " ", "  ", ",", "\n", "\"", std::string(70, 'w')};
  // Some texts lack a separator altogether, and some have little else.
  for (int i = 0; i < 4; ++i) alphabet[dice.Below(alphabet.size())] = dice.Pick(alphabet);
  std::string text;
  while (pieces-- > 0) text += dice.Pick(alphabet);
  return text;
}

TEST(RandomTexts, SplitAsAPlainLoopDoes) {
  for (uint64_t seed = 0; seed < 100 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    const std::string text = RandomText(dice, dice.Pick<size_t>({3, 70, 1500}));
    const auto separator = dice.Pick<std::string>({" ", " ", ",", "aa", "aba", "→", "  "});
    model::Rows pieces;
    for (const auto piece : absl::StrSplit(text, separator, absl::SkipEmpty())) pieces.push_back({std::string(piece)});
    Topology topology;
    topology.NewDrpcStream("f").Map({"args"}, dice.OneIn(3) ? SplitAtPattern(separator) : Split(separator), {"w"});
    EXPECT_EQ(Answer(topology, text), AsJson(pieces));

    std::string spaced = text;
    for (const std::string gap : {"→", ",", "\n", "\""}) {
      for (size_t at = 0; (at = spaced.find(gap, at)) != std::string::npos;) spaced.replace(at, gap.size(), " ");
    }
    EXPECT_EQ(AnswerOfSteps("{map: {in: args, fn: words, out: w}}", text),
              AnswerOfSteps("{map: {in: args, fn: split, out: w}}", spaced));
  }
}

TEST(RandomTexts, WordCountsHoldForTablesBeyondTheCache) {
  Dice dice(1);
  std::map<std::string, int> counts;
  std::string text;
  for (int i = 0; i < 200'000; ++i) {
    const int64_t n = dice.Below(150'000);
    const std::string word = std::string(n % 3 * 9, 'x') + std::to_string(n);
    ++counts[word];
    text += word + " ";
  }
  std::string expected;
  for (const auto& [word, count] : counts) expected += ",[\"" + word + "\"," + std::to_string(count) + "]";
  expected = "[" + expected.substr(1) + "]";
  Topology topology;
  topology.NewDrpcStream("f").Map({"args"}, Split(), {"w"}).GroupBy({"w"}).Aggregate(Count(), {"n"}).Sort({"w"});
  for (const size_t threads : {1, 8}) {
    Engine engine({.threads = threads});
    EXPECT_TRUE(Answer(*Compile(topology, engine), "f", text) == expected) << threads;
  }
}

TEST(RandomNumbers, PercentilesAreWithinOnePercent) {
  for (uint64_t seed = 0; seed < 30; ++seed) {
    Dice dice(seed);
    std::vector<double> numbers(1 + dice.Below(400));
    model::Rows rows;
    for (double& number : numbers) rows.push_back({number = std::ldexp(dice.Below(2001) - 500, dice.Below(9))});
    std::ranges::sort(numbers);
    const int64_t percent = 2 + dice.Below(99);
    const double exact = numbers[(percent * numbers.size() + 99) / 100 - 1];
    Topology topology;
    topology.NewDrpcStream("f").Map({"args"}, JsonRows(), {"v"}).Aggregate({"v"}, Percentile(percent), {"p"});
    const Value answer = ParseJson(Answer(topology, AsJson(rows)));
    EXPECT_NEAR(answer.items()[0].items()[0].as_number(), exact, std::abs(exact) / 100) << seed;
  }
}

constexpr std::string_view kLedger = R"yaml(
  states: {s: }
  functions:
    add: [&rows {map: {in: args, fn: json_rows, out: [k, v]}}, &group {group_by: k},
          &sum {persistent_aggregate: {state: s, in: v, fn: sum, out: v}}]
    set: [*rows, {state_update: {state: s, key: k, in: v, lua: "return v % 3 ~= 0 and v or nil"}}]
    replace: [{state_clear: {state: s}}, *rows, *group, *sum]
    fail: [*rows, *group, *sum, {filter: {lua: "error('no')"}}]
    query: [*rows, {state_query: {state: s, in: k, out: v}}]
    scan: [{state_scan: {state: s, out: [k, v]}}, {project: [k, v]}]
  )yaml";

TEST(RandomStates, HoldWhatAMapHolds) {
  for (uint64_t seed = 0; seed < 2 * KeyDomains().size() && !HasFailure(); ++seed) {
    const Variant& variant = Variants()[seed % Variants().size()];
    SCOPED_TRACE(variant.name + ", seed " + std::to_string(seed));
    Dice dice(seed);
    const Domain& keys = KeyDomains()[seed / 2];
    const auto ledger = CompileFile(kLedger, *variant.engine);
    std::map<std::string, Row> stored;
    for (int call = 0; call < 60; ++call) {
      model::Rows rows(dice.Pick<size_t>({1, 2, 20, 150}));
      for (Row& row : rows) row = {dice.OneIn(50) ? Value() : keys.value(dice.Below(300)), dice.Below(100)};
      const auto function = dice.OneIn(20) ? "replace" : dice.Pick<std::string>({"add", "add", "set", "set", "fail"});
      ASSERT_EQ(ledger->Execute(function, AsJson(rows)).ok(), function != "fail");
      if (function == "replace") stored.clear();
      for (const Row& row : function == "fail" ? model::Rows() : rows) {
        Row& entry = stored.try_emplace(ToJson(row[0]), Row{row[0], 0}).first->second;
        entry[1] = row[1].as_int() + (function == "set" ? 0 : entry[1].as_int());
        if (function == "set" && row[1].as_int() % 3 == 0) stored.erase(ToJson(row[0]));
      }
      for (Row& row : rows) {
        if (dice.OneIn(2)) row[0] = keys.value(dice.Below(300));
        row[1] = stored.contains(ToJson(row[0])) ? stored[ToJson(row[0])][1] : Value();
      }
      ASSERT_EQ(Answer(*ledger, "query", AsJson(rows)), AsJson(rows));
      if (call % 6 != 5) continue;
      rows.clear();
      for (const auto& [key, entry] : stored) rows.push_back(entry);
      ASSERT_EQ(SortedRows(Answer(*ledger, "scan", "")), SortedRows(AsJson(rows)));
    }
  }
}

}  // namespace
}  // namespace trident::testing
