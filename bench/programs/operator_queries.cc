#include "bench/programs/operator_queries.h"

#include "trident/lua.h"

namespace {

using trident::Aggregator;
using trident::Fields;
using trident::Function;
using trident::JoinType;
using trident::Predicate;
using trident::Stream;
using Weights = Query::Weights;

Stream Total(const Stream& stream, const std::string& field) {
  return stream.ChainedAggregate({{{}, trident::Count(), {"rows"}}, {{field}, trident::Sum(), {"total"}}});
}

std::string TotalSql(const std::string& value, const std::string& from) {
  return "SELECT count(*), coalesce(sum(" + value + "), 0) FROM " + from;
}

// A function that gives a number.
Query Number(std::string name, const std::string& field, const Function& function, const std::string& sql) {
  return {std::move(name),
          {field},
          [=](const Stream& t, const Weights& /*u*/) { return Total(t.Map({field}, function, {"v"}), "v"); },
          TotalSql("v", "(SELECT " + sql + " AS v FROM t)")};
}

// A function that gives text.
Query Text(std::string name, const std::string& field, const Function& function, const std::string& sql) {
  return {std::move(name),
          {field},
          [=](const Stream& t, const Weights& /*u*/) {
            return Total(t.Map({field}, function, {"text"}).Map({"text"}, trident::Length(), {"v"}), "v");
          },
          TotalSql("length(v)", "(SELECT " + sql + " AS v FROM t) WHERE v <> ''")};
}

Query Filter(std::string name, const Fields& in, const Predicate& predicate, const std::string& sql) {
  Fields fields = in;
  fields.emplace_back("id");
  return {std::move(name), fields,
          [=](const Stream& t, const Weights& /*u*/) { return Total(t.Filter(in, predicate), "id"); },
          TotalSql("id", "t WHERE " + sql)};
}

Query Whole(std::string name, const std::string& field, const Aggregator& aggregator, const std::string& sql) {
  return {std::move(name),
          {field},
          [=](const Stream& t, const Weights& /*u*/) { return t.Aggregate({field}, aggregator, {"v"}); },
          "SELECT " + sql + " FROM t"};
}

Query Grouped(std::string name, const Fields& keys, const Aggregator& aggregator, const std::string& sql) {
  Fields fields = keys;
  fields.emplace_back("id");
  return {std::move(name), fields,
          [=](const Stream& t, const Weights& /*u*/) {
            return Total(t.GroupBy(keys).Aggregate({"id"}, aggregator, {"v"}), "v");
          },
          TotalSql("v", "(SELECT " + sql + " AS v FROM t GROUP BY " + keys[0] +
                            (keys.size() > 1 ? ", " + keys[1] : "") + ")")};
}

// A step that picks or orders rows.
Query Rows(std::string name, const std::string& field, const std::function<Stream(const Stream&)>& step,
           const std::string& sql) {
  return {std::move(name),
          {field, "id"},
          [=](const Stream& t, const Weights& /*u*/) { return Total(step(t), "id"); },
          TotalSql("id", "(" + sql + ")")};
}

// With an OFFSET, DuckDB cannot leave the sort out.
Query Sorted(std::string name, const std::string& field) {
  return Rows(
      std::move(name), field, [=](const Stream& t) { return t.Sort({field}); },
      "SELECT id FROM t ORDER BY " + field + " OFFSET 0");
}

Query Joined(const std::string& kind, JoinType type) {
  return {kind + " join",
          {"many"},
          [=](const Stream& t, const Weights& u) { return Total(t.Join(u(), {"many"}, {type, {"key"}}), "weight"); },
          TotalSql("weight", "t " + kind + " JOIN u ON many = key")};
}

std::vector<Query> FunctionQueries() {
  using namespace trident;  // NOLINT(google-build-using-namespace)
  return {
      Text("split", "line", Split(), "unnest(string_split(line, ' '))"),
      Text("split at a class", "line", SplitAtPattern("\\W+"), "unnest(string_split_regex(line, '\\W+'))"),
      Text("split at a pattern", "line", SplitAtPattern(", +and"), "unnest(string_split_regex(line, ', +and'))"),
      Text("words", "line", Words(), "unnest(regexp_extract_all(line, '[\\pL\\pM\\p{Nd}]+'))"),
      Number("explode", "list", Explode(), "unnest(list)"),
      Text("lower", "line", Lower(), "lower(line)"),
      Text("upper", "word", Upper(), "upper(word)"),
      Text("trim", "line", Trim(), "trim(line)"),
      Number("length", "url", Length(), "length(url)"),
      Text("append", "word", Append("!"), "word || '!'"),
      Text("regex", "line", Regex("Word(\\d+)"), "regexp_extract(line, 'Word(\\d+)', 1)"),
      Number("json_fields", "json", JsonFields({"a"}), "(json ->> 'a')::BIGINT"),
      Number("to_int", "digits", ToInt(), "digits::BIGINT"),
      Number("to_double", "digits", ToDouble(), "digits::DOUBLE"),
      Text("to_string", "many", ToString(), "many::VARCHAR"),
      {"to_time",
       {"time"},
       [](const Stream& t, const Weights& /*u*/) {
         return t.Map({"time"}, ToTime(), {"v"}).Aggregate({"v"}, Max(), {"last"});
       },
       "SELECT max(epoch_ms(time::TIMESTAMP)) FROM t"},
      Number(
          "each, C++ lambda", "few", [](int64_t n) { return n * 3 + 1; }, "few * 3 + 1"),
      Number("each, Lua", "few", LuaFunction("return few * 3 + 1"), "few * 3 + 1"),
      Text("each, Lua on text", "word", LuaFunction("return word .. '!'"), "word || '!'"),
      // These two are no formulas, so the interpreter runs them.
      Number("each, Lua statements", "few", LuaFunction("if few < 500 then return few end return 0"),
             "if(few < 500, few, 0)"),
      Text("each, Lua call on text", "word", LuaFunction("return word:sub(2)"), "word[2:]"),
      Filter("compare ints", {"few"}, CompareTo("<", 500), "few < 500"),
      Filter("compare doubles", {"real"}, CompareTo(">=", 2500.5), "real >= 2500.5"),
      Filter("compare texts", {"word"}, CompareTo("<", "Word3"), "word < 'Word3'"),
      Filter("not_null", {"few"}, NotNull(), "few IS NOT NULL"),
      Filter("equals", {"few", "many"}, Equals(), "few = many"),
      Filter("matches", {"word"}, Matches("1\\d*7$"), "regexp_matches(word, '1\\d*7$')"),
      Filter("filter, Lua", {"few"}, LuaPredicate("return few < 500"), "few < 500"),
  };
}

std::vector<Query> AggregateQueries() {
  using namespace trident;  // NOLINT(google-build-using-namespace)
  const Aggregator combiner = Combiner([](int64_t n) { return n; }, [](int64_t a, int64_t b) { return a + b; }, 0);
  const Aggregator reducer = Reducer(0, [](int64_t sum, int64_t n) { return sum + n; });
  return {
      Whole("sum", "many", Sum(), "sum(many)"),
      Whole("avg", "real", Avg(), "avg(real)"),
      Whole("min of texts", "url", Min(), "min(url)"),
      Whole("count_distinct", "many", CountDistinct(), "count(DISTINCT many)"),
      {"percentile",
       {"few"},
       [](const Stream& t, const Weights& /*u*/) { return t.Aggregate({"few"}, Percentile(5), {"v"}); },
       "SELECT quantile_disc(few, 0.05) FROM t"},
      Grouped("group by 1,000 ints, sum", {"few"}, Sum(), "sum(id)"),
      Grouped("group by 2M ints, sum", {"many"}, Sum(), "sum(id)"),
      Grouped("group by 50,000 words, max", {"word"}, Max(), "max(id)"),
      Grouped("group by 2M long texts, count", {"url"}, Count(), "count(id)"),
      Grouped("group by two fields, sum", {"few", "word"}, Sum(), "sum(id)"),
      Grouped("group by, C++ combiner", {"word"}, combiner, "sum(id)"),
      Grouped("group by, C++ reducer", {"word"}, reducer, "sum(id)"),
      Grouped("group by, Lua", {"word"}, LuaAggregator("return 0", "return acc + id"), "sum(id)"),
      {"collect",
       {"word", "id"},
       [](const Stream& t, const Weights& /*u*/) {
         return Total(t.GroupBy({"word"}).Aggregate({"id"}, Collect(), {"ids"}).Map({"ids"}, Length(), {"v"}), "v");
       },
       TotalSql("len(v)", "(SELECT list(id) AS v FROM t GROUP BY word)")},
      {"distinct",
       {"many"},
       [](const Stream& t, const Weights& /*u*/) { return Total(t.Distinct({"many"}), "many"); },
       TotalSql("many", "(SELECT DISTINCT many FROM t)")},
  };
}

std::vector<Query> BatchQueries() {
  using namespace trident;  // NOLINT(google-build-using-namespace)
  return {
      Rows(
          "max_by", "many", [](const Stream& t) { return t.MaxBy("many"); },
          "SELECT id FROM t ORDER BY many DESC, id DESC LIMIT 1"),
      Rows(
          "first_n", "word", [](const Stream& t) { return t.FirstN(100, {"word"}); },
          "SELECT id FROM t ORDER BY word, id LIMIT 100"),
      Sorted("sort ints", "many"),
      Sorted("sort words", "word"),
      Sorted("sort long texts", "url"),
      Rows(
          "fork and merge", "few",
          [](const Stream& t) {
            return t.Filter({"few"}, CompareTo("<", 100)).Merge({t.Filter({"few"}, CompareTo(">", 500))});
          },
          "SELECT id FROM t WHERE few < 100 UNION ALL SELECT id FROM t WHERE few > 500"),
      Joined("inner", JoinType::kInner),
      Joined("left", JoinType::kLeft),
      Joined("right", JoinType::kRight),
      Joined("full", JoinType::kFull),
      {"join of two large sides",
       {"many", "id"},
       [](const Stream& t, const Weights& /*u*/) {
         return Total(t.Project({"id"}).Join(t, {"id"}, {.other_keys = {"many"}, .out = {"id", "other"}}), "other");
       },
       TotalSql("b.id", "t AS a JOIN t AS b ON a.id = b.many")},
      {"state_query",
       {"many"},
       [](const Stream& t, const Weights& /*u*/) {
         return Total(t.StateQuery(State{"weights"}, {"many"}, {"weight"}), "weight");
       },
       TotalSql("weight", "t LEFT JOIN u ON many = key")},
      {"state_scan",
       {"id"},
       [](const Stream& t, const Weights& /*u*/) {
         return Total(t.Filter({"id"}, CompareTo("<", 10)).StateScan(State{"weights"}, {"key", "weight"}), "weight");
       },
       TotalSql("weight", "t, u WHERE id < 10")},
      {"persistent_aggregate",
       {"word", "id"},
       [](const Stream& t, const Weights& /*u*/) {
         return Total(t.GroupBy({"word"}).PersistentAggregate(State{"scratch"}, {"id"}, Max(), {"v"}), "v");
       },
       TotalSql("v", "(SELECT max(id) AS v FROM t GROUP BY word)")},
      {"state_update",
       {"word", "id"},
       [](const Stream& t, const Weights& /*u*/) {
         const auto keep_last = [](int64_t id, ValueView /*value*/) { return std::pair(id, id); };
         return Total(t.StateUpdate(State{"scratch"}, {"word"}, {"id"}, keep_last, {"v"}), "v");
       },
       TotalSql("v", "(SELECT max(id) OVER (PARTITION BY word ORDER BY id) AS v FROM t)")},
  };
}

}  // namespace

std::vector<Query> Queries() {
  std::vector<Query> all = FunctionQueries();
  for (const std::vector<Query>& more : {AggregateQueries(), BatchQueries()})
    all.insert(all.end(), more.begin(), more.end());
  return all;
}
