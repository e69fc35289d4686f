#include "trident/topology_file/functions.h"

#include "trident/builtins.h"
#include "trident/lua.h"

namespace trident::yaml {
namespace {

template <typename Made>
struct Builtin {
  std::string name;
  Made (*make)(const Settings& with);
  std::vector<std::string> keys;
};

template <auto kMake>
auto Plain(const Settings& /*with*/) {
  return kMake();
}

std::string TextOr(const Settings& with, std::string_view key, const std::string& otherwise) {
  const std::optional<Setting> found = with.Find(key);
  return found ? found->Text() : otherwise;
}

Function ReadSplit(const Settings& with) {
  const std::optional<Setting> pattern = with.Find("pattern");
  if (pattern && with.Find("separator")) with.Fail("give `separator` or `pattern`, not both");
  return pattern ? SplitAtPattern(pattern->Text()) : Split(TextOr(with, "separator", " "));
}

std::vector<Builtin<Function>> Functions() {
  return {
      {"split", ReadSplit, {"separator", "pattern"}},
      {"words", Plain<Words>},
      {"explode", Plain<Explode>},
      {"lower", Plain<Lower>},
      {"upper", Plain<Upper>},
      {"trim", Plain<Trim>},
      {"length", Plain<Length>},
      {"append", [](const Settings& with) { return Append(with.Get("text").Text()); }, {"text"}},
      {"json_rows", Plain<JsonRows>},
      {"json_fields", [](const Settings& with) { return JsonFields(with.Names("paths")); }, {"paths"}},
      {"regex", [](const Settings& with) { return Regex(with.Get("pattern").Text()); }, {"pattern"}},
      {"to_int", Plain<ToInt>},
      {"to_double", Plain<ToDouble>},
      {"to_string", Plain<ToString>},
      {"to_time", [](const Settings& with) { return ToTime(TextOr(with, "format", "")); }, {"format"}},
      {"now", Plain<Now>},
      {"constant", [](const Settings& with) { return Constant(with.Get("value").node().ToValue()); }, {"value"}},
  };
}

Predicate ReadCompare(const Settings& with) {
  return CompareTo(with.Get("op").Text(), with.Get("value").node().ToValue());
}

std::vector<Builtin<Predicate>> Predicates() {
  return {
      {"not_null", Plain<NotNull>},
      {"equals", Plain<Equals>},
      {"compare", ReadCompare, {"op", "value"}},
      {"matches", [](const Settings& with) { return Matches(with.Get("pattern").Text()); }, {"pattern"}},
  };
}

std::vector<Builtin<Aggregator>> Aggregators() {
  return {
      {"count", Plain<Count>},
      {"sum", Plain<Sum>},
      {"min", Plain<Min>},
      {"max", Plain<Max>},
      {"avg", Plain<Avg>},
      {"count_distinct", Plain<CountDistinct>},
      {"percentile", [](const Settings& with) { return Percentile(with.Get("p").Number()); }, {"p"}},
      {"collect", Plain<Collect>},
      {"one", Plain<One>},
  };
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
  return builtin.make(Settings(step.Find("with").value_or(Setting(none, "with")), builtin.keys));
}

}  // namespace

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
    const Settings scripts(*lua, {"init", "reduce"});
    return LuaAggregator(scripts.Get("init").Text(), scripts.Get("reduce").Text(), WithOf(step));
  }
  return ReadBuiltin(step, "aggregate", Aggregators());
}

Function ReadUpdate(const Settings& step) { return LuaUpdate(step.Get("lua").Text(), WithOf(step)); }

}  // namespace trident::yaml
