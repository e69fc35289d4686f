#include "trident/topology_file/functions.h"

#include <algorithm>

#include "trident/builtins.h"
#include "trident/lua.h"

namespace trident::yaml {
namespace {

template <typename Made>
struct Builtin {
  using Make = Made (*)(const Settings& with);

  Builtin(const char* name, const char* help, Make maker, Keys with = {})
      : key{name, shape::Map(std::move(with)), help}, make(maker) {}

  // Its shape is that of `with`.
  Key key;
  Make make;
};

template <auto kMake>
auto Plain(const Settings& /*with*/) {
  return kMake();
}

Function ReadSplit(const Settings& with) {
  const std::optional<Setting> pattern = with.Find("pattern");
  if (pattern && with.Find("separator")) with.Fail("give `separator` or `pattern`, not both");
  return pattern ? SplitAtPattern(pattern->Text()) : Split(with.Text("separator", " "));
}

Key PatternKey(bool required) { return {"pattern", shape::Text(), "A regular expression, as RE2 reads it", required}; }

const std::vector<Builtin<Function>>& Functions() {
  static const auto* const table = new std::vector<Builtin<Function>>{
      {"split",
       "A row for each piece that is not empty",
       ReadSplit,
       {{"separator", shape::Text(), "What is between the pieces [one space]"}, PatternKey(false)}},
      {"words", "A row for each run of letters, marks and digits", Plain<Words>},
      {"explode", "A row for each element of a list", Plain<Explode>},
      {"lower", "The text in lower case", Plain<Lower>},
      {"upper", "The text in upper case", Plain<Upper>},
      {"trim", "The text without the white space around it", Plain<Trim>},
      {"length", "The number of code points", Plain<Length>},
      {"append",
       "The text with another after it",
       [](const Settings& with) { return Append(with.Get("text").Text()); },
       {{"text", shape::Text(), "What to add", kRequired}}},
      {"json_rows", "A row for each array in a JSON array", Plain<JsonRows>},
      {"json_fields",
       "Members of a JSON object",
       [](const Settings& with) { return JsonFields(with.Names("paths")); },
       {{"paths", shape::Names(), "Where each field is [the names in `out`]"}}},
      {"regex",
       "A field for each group; no match, no row",
       [](const Settings& with) { return Regex(with.Get("pattern").Text()); },
       {PatternKey(kRequired)}},
      {"to_int", "The value as an int", Plain<ToInt>},
      {"to_double", "The value as a double", Plain<ToDouble>},
      {"to_string", "The value as text", Plain<ToString>},
      {"to_time",
       "The time in epoch milliseconds",
       [](const Settings& with) { return ToTime(with.Text("format")); },
       {{"format", shape::Text(), "As for strptime [ISO 8601]"}}},
      {"now", "The present time in epoch milliseconds", Plain<Now>},
      {"constant",
       "The same value for every row",
       [](const Settings& with) { return Constant(with.Get("value").node().ToValue()); },
       {{"value", shape::Any(), "The value", kRequired}}},
  };
  return *table;
}

Predicate ReadCompare(const Settings& with) {
  return CompareTo(with.Get("op").Text(), with.Get("value").node().ToValue());
}

const std::vector<Builtin<Predicate>>& Predicates() {
  static const auto* const table = new std::vector<Builtin<Predicate>>{
      {"not_null", "Keeps the rows in which no input is null", Plain<NotNull>},
      {"equals", "Keeps the rows in which all inputs are equal", Plain<Equals>},
      {"compare",
       "Compares the input with a value, and drops a null",
       ReadCompare,
       {{"op", shape::Choice({"==", "!=", "<", "<=", ">", ">="}), "How to compare", kRequired},
        {"value", shape::Any(), "What to compare with", kRequired}}},
      {"matches",
       "Keeps the rows in which the pattern is found",
       [](const Settings& with) { return Matches(with.Get("pattern").Text()); },
       {PatternKey(kRequired)}},
  };
  return *table;
}

const std::vector<Builtin<Aggregator>>& Aggregators() {
  static const auto* const table = new std::vector<Builtin<Aggregator>>{
      {"count", "The number of rows", Plain<Count>},
      {"sum", "The sum", Plain<Sum>},
      {"min", "The least value", Plain<Min>},
      {"max", "The greatest value", Plain<Max>},
      {"avg", "The mean", Plain<Avg>},
      {"count_distinct", "The number of different values", Plain<CountDistinct>},
      {"percentile",
       "A percentile, within 1%",
       [](const Settings& with) { return Percentile(with.Get("p").Number()); },
       {{"p", shape::Number(), "A fraction below 1, or a percentage above 1", kRequired}}},
      {"collect", "The values as a list", Plain<Collect>},
      {"one", "Always 1", Plain<One>},
  };
  return *table;
}

Key WithKey() { return {"with", shape::MapOf(shape::Any()), "The function's settings"}; }
Key LuaKey() { return {"lua", shape::Text(), "The body of a Lua function, whose parameters are the fields of `in`"}; }

Shape StepWith(Keys builtins, Key lua, const Keys& before, const Keys& after) {
  const Keys own = {{"fn", shape::ChoiceOf(builtins), "A built-in function"}, std::move(lua), WithKey()};
  for (Key& builtin : builtins) {
    const bool needed = std::ranges::any_of(builtin.shape->keys, &Key::required);
    builtin.shape = shape::Has({{"with", builtin.shape, builtin.help, needed}});
  }
  return shape::All(
      {shape::Map(before + own + after), shape::OneKeyOf({"fn", "lua"}), shape::Cases("fn", std::move(builtins))});
}

// The step's script, or nothing if it names a built-in.
std::optional<Setting> ScriptOf(const Settings& step) {
  std::optional<Setting> lua = step.Find("lua");
  if (lua.has_value() == step.Find("fn").has_value()) step.Fail("give either `fn` or `lua`");
  return lua;
}

Value WithOf(const Settings& step) {
  const std::optional<Setting> with = step.Find("with");
  if (!with) return {};
  if (with->node().kind != Node::Kind::kMap) with->Fail("a map");
  return with->node().ToValue();
}

template <typename Made>
Made ReadBuiltin(const Settings& step, std::string_view what, const std::vector<Builtin<Made>>& table) {
  const Setting name = step.Get("fn");
  const Builtin<Made>& builtin = Choose(name, what, table);
  const Node none{.line = name.node().line};
  return builtin.make(Settings(step.Find("with").value_or(Setting(none, "with")).As(builtin.key.shape)));
}

}  // namespace

Shape FunctionStep(const Keys& before, const Keys& after) {
  return StepWith(KeysOf(Functions()), LuaKey(), before, after);
}

Shape PredicateStep(const Keys& before, const Keys& after) {
  return StepWith(KeysOf(Predicates()), LuaKey(), before, after);
}

Shape AggregatorStep(const Keys& before, const Keys& after) {
  const Shape scripts =
      shape::Map({{"init", shape::Text(), "Returns the first `acc`", kRequired},
                  {"reduce", shape::Text(), "Has `acc` and a row, and returns the next `acc`", kRequired}});
  return StepWith(KeysOf(Aggregators()), {"lua", scripts, "The bodies of two Lua functions"}, before, after);
}

Shape UpdateStep(const Keys& before, const Keys& after) {
  const Key lua{"lua", shape::Text(), "Has `value`, and returns the new value (nil deletes), then `out`", kRequired};
  return shape::Map(before + Keys{lua, WithKey()} + after);
}

Function ReadFunction(const Settings& step) {
  if (const auto lua = ScriptOf(step)) return LuaFunction(lua->Text(), WithOf(step));
  return ReadBuiltin(step, "function", Functions());
}

Predicate ReadPredicate(const Settings& step) {
  if (const auto lua = ScriptOf(step)) return LuaPredicate(lua->Text(), WithOf(step));
  return ReadBuiltin(step, "filter", Predicates());
}

Aggregator ReadAggregator(const Settings& step) {
  if (const auto lua = ScriptOf(step)) {
    const Settings scripts(*lua);
    return LuaAggregator(scripts.Get("init").Text(), scripts.Get("reduce").Text(), WithOf(step));
  }
  return ReadBuiltin(step, "aggregate", Aggregators());
}

Function ReadUpdate(const Settings& step) { return LuaUpdate(step.Get("lua").Text(), WithOf(step)); }

}  // namespace trident::yaml
