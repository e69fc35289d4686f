// bench-operators: times one query for each operator on a generated table.
//
// It prints a JSON line with the SQL that makes the same table and with each query's SQL. Then it reads lines of
// "ROWS typed|tagged SECONDS QUERY", and answers each with the query's median time, mean processor
// time and result.
#include <algorithm>
#include <chrono>
#include <ctime>
#include <iostream>

#include "bench/programs/operator_queries.h"

namespace {

using trident::Type;
using trident::Value;
using trident::ValueView;

constexpr std::string_view kTablesSql = R"(
  CREATE OR REPLACE TABLE t AS
  SELECT i AS id, x % 1000 AS few, x % 2000000 AS many, x % 100000 / 4 AS real, 'Word' || x % 50000 AS word,
         'https://example.org/users/' || x % 2000000 AS url, ' ' || x % 1000 || ' Word' || x % 50000 || ', and more ' AS line,
         (x % 1000000)::VARCHAR AS digits, '{"a":' || x % 1000 || ',"b":{"c":"x"}}' AS json,
         '20' || 10 + x % 20 || '-11-' || 10 + x % 19 || 'T06:' || 10 + x % 50 || ':00Z' AS time,
         [x % 1000, x % 7] AS list
  FROM (SELECT i, xor(h, h >> 15) * 40503 % 4294967296 >> 4 AS x
        FROM (SELECT range AS i, range * 2654435761 % 4294967296 AS h FROM range(ROWS)));
  CREATE OR REPLACE TABLE u AS SELECT range * 2 AS key, range % 100 AS weight FROM range(ROWS // 10 + 1))";

// `columns` has the names that are wanted, so that ten million rows of the others need not be made.
trident::Table MakeFacts(const trident::Schema& columns, int64_t rows) {
  trident::TableBuilder table(columns);
  std::vector<Value> values(columns.size());
  std::vector<ValueView> views;
  for (int64_t i = 0; i < rows; ++i) {
    const int64_t hash = i * 2654435761 % 4294967296;
    const int64_t x = (hash ^ hash >> 15) * 40503 % 4294967296 >> 4;
    const auto text = [x](int64_t modulus, int64_t least = 0) { return std::to_string(least + x % modulus); };
    std::ranges::transform(columns, values.begin(), [&](const trident::Field& field) -> Value {
      const std::string_view name = field.name;
      if (name == "id") return i;
      if (name == "few") return x % 1000;
      if (name == "many") return x % 2'000'000;
      if (name == "real") return static_cast<double>(x % 100'000) / 4;
      if (name == "word") return "Word" + text(50'000);
      if (name == "url") return "https://example.org/users/" + text(2'000'000);
      if (name == "line") return ' ' + text(1000) + " Word" + text(50'000) + ", and more ";
      if (name == "digits") return text(1'000'000);
      if (name == "json") return R"({"a":)" + text(1000) + R"(,"b":{"c":"x"}})";
      if (name == "time") return "20" + text(20, 10) + "-11-" + text(19, 10) + "T06:" + text(50, 10) + ":00Z";
      return Value::List({x % 1000, x % 7});
    });
    views.assign(values.begin(), values.end());
    table.Add(views);
  }
  return std::move(table).Finish();
}

trident::Table MakeWeights(const trident::Schema& columns, int64_t rows) {
  trident::TableBuilder table(columns);
  for (int64_t i = 0; i <= rows / 10; ++i) table.Add({i * 2, i % 100});
  return std::move(table).Finish();
}

trident::Schema SchemaOf(const trident::Fields& names, bool tagged) {
  const std::map<std::string, Type> others = {{"id", Type::kInt},      {"few", Type::kInt},   {"many", Type::kInt},
                                              {"real", Type::kDouble}, {"list", Type::kList}, {"key", Type::kInt},
                                              {"weight", Type::kInt}};
  trident::Schema schema;
  for (const std::string& name : names) {
    const Type type = others.contains(name) ? others.at(name) : Type::kString;
    schema.push_back({name, tagged ? Type::kAny : type});
  }
  return schema;
}

template <typename T>
T Take(absl::StatusOr<T> result) {
  if (!result.ok()) throw trident::Error(result.status());
  return *std::move(result);
}

class Measurement {
 public:
  Measurement(const Query& query, int64_t rows, bool tagged, trident::Engine& engine) {
    const trident::Schema facts = SchemaOf(query.fields, tagged);
    const trident::Schema weights = SchemaOf({"key", "weight"}, tagged);
    inputs_ = {{"t", MakeFacts(facts, rows)}, {"u", MakeWeights(weights, rows)}};

    trident::Topology topology;
    topology.NewBatch("load").Input("u", weights).StatePut(topology.NewState("weights"));
    topology.NewState("scratch");
    const trident::Batch batch = topology.NewBatch("query");
    query.build(batch.Input("t", facts), [&] { return batch.Input("u", weights); }).Output("result");
    const auto compiled = Take(topology.Compile(engine));
    Take(Take(compiled->Find("load"))->RunBatch(inputs_));
    plan_ = Take(compiled->Find("query"));
  }

  Value Run(double seconds) const {
    std::vector<double> microseconds;
    trident::Row result;
    // Untimed, as the engine gives back its memory while the peer has its turn.
    Take(plan_->RunBatch(inputs_));
    const auto ends = trident::Clock::now() + std::chrono::duration<double>(seconds);
    const std::clock_t processor_start = std::clock();
    do {
      const auto start = trident::Clock::now();
      {
        const trident::Table table = Take(plan_->RunBatch(inputs_)).at("result");
        result.clear();
        for (size_t field = 0; field < table.schema().size(); ++field) result.emplace_back(table.at(0, field));
      }
      microseconds.push_back(std::chrono::duration<double, std::micro>(trident::Clock::now() - start).count());
    } while (trident::Clock::now() < ends);
    std::ranges::sort(microseconds);
    const double processor_us = 1e6 * static_cast<double>(std::clock() - processor_start) / CLOCKS_PER_SEC;
    return Value::Map({{"p50_us", microseconds[microseconds.size() / 2]},
                       {"mean_processor_us", processor_us / static_cast<double>(microseconds.size())},
                       {"result", Value::List(result)}});
  }

 private:
  trident::Tables inputs_;
  std::shared_ptr<const trident::Plan> plan_;
};

}  // namespace

int main() {
  const std::vector<Query> queries = Queries();
  std::vector<std::pair<std::string, Value>> sql;
  sql.reserve(queries.size());
  for (const Query& query : queries) sql.emplace_back(query.name, query.sql);
  std::cout << Value::Map({{"tables", kTablesSql}, {"queries", Value::Map(sql)}}) << '\n' << std::flush;

  // DuckDB may use most of the machine's memory, too.
  trident::Engine engine({.max_memory_bytes = size_t{8} << 30});
  std::map<std::string, Measurement> made;
  std::string last_name;
  int64_t rows = 0;
  double seconds = 0;
  for (std::string layout, name; std::getline(std::cin >> rows >> layout >> seconds >> std::ws, name);) {
    const auto query = std::ranges::find(queries, name, &Query::name);
    if (query == queries.end()) throw trident::Error("no query " + name);
    if (std::exchange(last_name, name) != name) made.clear();
    const auto entry = made.try_emplace(layout + std::to_string(rows), *query, rows, layout == "tagged", engine).first;
    std::cout << entry->second.Run(seconds) << '\n' << std::flush;
  }
}
