// Scripts that are worked out a column at a time, against the interpreter.
#include "tests/trident/one_step.h"
#include "tests/trident/support.h"
#include "trident/lua.h"
#include "trident/lua/calculator.h"

namespace trident::testing {
namespace {

using Texts = std::vector<std::string>;

// With this before it, a script is no formula.
const std::string kInterpreted = "do end ";

Value Settings() { return Value::Map({{"n", 3}, {"text", "é"}, {"inner", Value::Map({{"x", 0.5}})}, {"no", false}}); }

// Mostly of the kind asked for: a number, a text or a truth.
std::string RandomFormula(Dice& dice, char kind, int depth) {
  if (dice.OneIn(25)) kind = dice.Pick<char>({'n', 's', 'b'});
  if (depth == 0 || dice.OneIn(5)) {
    if (dice.OneIn(30))
      return dice.Pick(Texts{"nil", "with.absent", "with", "global", "0x10", ".5", "s.len", "'\\n'", "'7'"});
    if (kind == 's') return dice.Pick(Texts{"s", "s", "any", "''", "\"a\"", "with.text", "i"});
    if (kind == 'b') return dice.Pick(Texts{"true", "false", "any", "with.no"});
    return dice.Pick(Texts{"i", "i", "j", "j", "x", "x", "any", "0", "1", "7", "2.5", "1e-3", "3.", "with.n",
                           "with.inner.x", "9223372036854775807", "9223372036854775808"});
  }
  const auto part = [&](char of) {
    const std::string inner = RandomFormula(dice, of, depth - 1);
    return dice.OneIn(2) ? inner : "(" + inner + ")";
  };
  const auto both = [&](char of, const Texts& operators) {
    const std::string left = part(of) + " " + dice.Pick(operators) + " ";
    return left + part(of);
  };
  if (dice.OneIn(8)) return both(kind, {"and", "or"});
  if (dice.OneIn(8)) return both('b', {"and"}) + " and " + both(kind, {"or"});
  if (kind == 's') return both('s', {".."});
  if (dice.OneIn(5)) return kind == 'b' ? "not " + part('b') : dice.OneIn(3) ? "#" + part('s') : "- " + part('n');
  if (kind == 'n') return both('n', {"+", "-", "*", "/", "//", "%"});
  return dice.OneIn(3) ? both(dice.Pick<char>({'n', 's', 'b'}), {"==", "~="}) : both('n', {"<", "<=", ">", ">=", "=="});
}

struct Input {
  explicit Input(Dice& dice) {
    constexpr int64_t kLargestExact = int64_t{1} << 53;
    const Row ints =
        dice.OneIn(3) ? Row{0, -1, 1, INT64_MIN, INT64_MAX, kLargestExact + 1} : Row{-7, -2, -1, 1, 3, 100};
    const Row doubles = {0.0, -0.0, 1.0, -2.5, 3.0, 0x1p53, 0x1p63, HUGE_VAL, -HUGE_VAL, std::nan("")};
    const Row texts = {"", "a", "é", "7", std::string(40, 'w')};
    const Row any = dice.Pick<Row>({ints,
                                    texts,
                                    {1, 2.5, 3.0},
                                    {true, false},
                                    {1, Value()},
                                    {"a", Value(), 1, 1.0, false},
                                    {1, Value::List({1}), Bytes{"a"}}});
    const bool tagged = dice.OneIn(2);
    schema = {{"i", tagged ? Type::kAny : Type::kInt},
              {"j", Type::kInt},
              {"x", tagged ? Type::kAny : Type::kDouble},
              {"s", Type::kString},
              {"any"}};
    for (Row& row : rows)
      row = {dice.Pick(ints), dice.Pick(ints), dice.Pick(doubles), dice.Pick(texts), dice.Pick(any)};
    if (dice.OneIn(8)) rows[dice.Below(rows.size())][dice.Below(4)] = {};
  }

  const Fields fields = {"i", "j", "x", "s", "any"};
  Schema schema;
  model::Rows rows = model::Rows(24);
};

TEST(LuaFormulas, GiveWhatTheInterpreterGives) {
  int answered = 0;
  for (uint64_t seed = 0; seed < 1200 && !HasFailure(); ++seed) {
    Dice dice(seed);
    const Input input(dice);
    const bool filter = dice.OneIn(4);
    std::string body =
        "return " + RandomFormula(dice, filter ? 'b' : dice.Pick<char>({'n', 'n', 's', 'b'}), 1 + seed % 3);
    if (dice.OneIn(8)) body += ", " + RandomFormula(dice, 'n', 1);
    const Fields out = dice.OneIn(10) ? Fields{"p", "q"} : Fields{"p"};
    const size_t chunk_rows = dice.Pick<size_t>({1, 9, 100});
    const auto outcome = [&](const std::string& script) {
      const auto step = [&](const Stream& in) {
        return filter ? in.Filter(input.fields, LuaPredicate(script, Settings()))
                      : in.Each(input.fields, LuaFunction(script, Settings()), out);
      };
      return Outcome(input.schema, input.rows, step, chunk_rows);
    };
    const Texts expected = outcome(kInterpreted + body);
    EXPECT_EQ(outcome(body), expected) << seed << ": " << body;
    answered += Failed(expected) ? 0 : 1;
  }
  EXPECT_GT(answered, 500);
}

TEST(LuaFormulas, AddUpAsTheInterpreterDoes) {
  for (uint64_t seed = 0; seed < 200 && !HasFailure(); ++seed) {
    Dice dice(seed);
    const Input input(dice);
    const std::string init = "return " + dice.Pick(Texts{"0", "0", "0.5", "with.n", "'1'"});
    const std::string addend = RandomFormula(dice, 'n', static_cast<int>(seed % 3));
    const std::string reduce = "return " + dice.Pick(Texts{"acc + (" + addend + ")", "acc + " + addend,
                                                           addend + " + acc", "acc + acc * " + addend});
    const bool grouped = dice.OneIn(2);
    const auto outcome = [&](const std::string& script) {
      const Aggregator sum = LuaAggregator(init, script, Settings());
      const auto step = [&](const Stream& in) {
        return grouped ? in.GroupBy({"j"}).Aggregate(input.fields, sum, {"p"}) : in.Aggregate(input.fields, sum, {"p"});
      };
      return Outcome(input.schema, input.rows, step, 5);
    };
    EXPECT_EQ(outcome(reduce), outcome(kInterpreted + reduce)) << seed << ": " << reduce;
  }
}

TEST(LuaFormulas, AddToWhatAStateHolds) {
  const auto topology = CompileFile(R"yaml(
    states: {s: }
    functions:
      add: [&rows {map: {in: args, fn: json_rows, out: [k, v]}}, {group_by: k},
            {persistent_aggregate: {state: s, in: v, lua: {init: return 100, reduce: return acc + v}, out: v}}, {sort: {by: k}}]
    )yaml");
  EXPECT_EQ(Answer(*topology, "add", "[[1,1],[2,2],[1,3]]"), "[[1,104],[2,102]]");
  EXPECT_EQ(Answer(*topology, "add", R"([[1,"5"],[3,0.5]])"), "[[1,109],[3,100.5]]");
  EXPECT_EQ(Answer(*topology, "add", "[[2,1],[3,1]]"), "[[2,103],[3,101.5]]");
}

TEST(LuaFormulas, NeedNoInterpreterAndNoThreadOfTheirOwn) {
  const Value text = "word";
  const std::array<ValueView, 2> values = {5, text};
  const std::array<Column, 2> columns = {{{Type::kAny, values.data()}, {Type::kString, &values[1]}}};
  for (const char* body : {"return n * 3 + 1", "\n return n % with.n == 0 and s ~= '' \n",
                           "return s .. ':' .. n, #s / 2", "return s == 'the' and n or 0", "return not (n > 1e-3)"}) {
    EXPECT_FALSE(LuaFunction(body).blocks) << body;
    const std::optional<lua::Formula> formula = lua::ReadFormula(body, Fields{"n", "s"}, Settings());
    Budget budget;
    Arena arena(budget);
    EXPECT_TRUE(formula && lua::Calculator(*formula, budget).Calculate({columns, 1}, arena)) << body;
  }
  for (const char* body :
       {"return f(n)", "return s:rep(n)", "return f 'a'", "return f{}", "return n --1", "return", "n = 1"}) {
    EXPECT_TRUE(LuaFunction(body).blocks) << body;
  }
}

}  // namespace
}  // namespace trident::testing
