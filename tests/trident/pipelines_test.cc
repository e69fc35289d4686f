// Random pipelines against the plain model.
#include <algorithm>
#include <map>

#include "tests/trident/model.h"
#include "tests/trident/support.h"
#include "trident/lua.h"

namespace trident::testing {
namespace {

using model::Places;
using model::Rows;

// A stream beside the rows that it must have. Each has the fields a and b, of any kind, and n, a small number or null.
struct Twin {
  Stream stream;
  Rows rows;
  bool ordered = true;
};

Fields Names(const Places& places = {0, 1, 2}) {
  Fields names;
  for (const size_t place : places) names.emplace_back(1, "abn"[place]);
  return names;
}

std::vector<std::string> Texts(const Rows& rows, bool ordered) {
  std::vector<std::string> texts;
  for (const Row& row : rows) texts.push_back(model::Text(row));
  if (!ordered) std::ranges::sort(texts);
  return texts;
}

class RandomPipeline {
 public:
  RandomPipeline(uint64_t seed, size_t rows, int steps) : dice_(seed), size_(rows), batch_(topology_.NewBatch("b")) {
    twins_ = {Input("x"), Input("y")};
    for (int step = 0; step < steps; ++step) {
      const auto& [name, add] = dice_.Pick(
          std::vector<std::pair<std::string, Twin (RandomPipeline::*)(Twin)>>{{"filter", &RandomPipeline::Filter},
                                                                              {"map", &RandomPipeline::Map},
                                                                              {"group", &RandomPipeline::Group},
                                                                              {"group", &RandomPipeline::Group},
                                                                              {"sort", &RandomPipeline::Sort},
                                                                              {"sort", &RandomPipeline::Sort},
                                                                              {"best", &RandomPipeline::Best},
                                                                              {"join", &RandomPipeline::Join},
                                                                              {"join", &RandomPipeline::Join},
                                                                              {"merge", &RandomPipeline::Merge}});
      twins_.push_back((this->*add)(dice_.OneIn(3) || twins_.back().rows.size() < 2 ? Any() : twins_.back()));
    }
    // The other streams are left unread, so that their columns are dropped.
    for (size_t i = 2; i < twins_.size(); ++i) {
      if (i + 1 < twins_.size() && dice_.OneIn(3)) continue;
      twins_[i].stream.Output(std::to_string(i));
      expected_[i] = Texts(twins_[i].rows, twins_[i].ordered);
    }
  }

  void Check(Engine& engine, int times) const {
    const auto compiled = Compile(topology_, engine);
    while (times-- > 0) {
      const absl::StatusOr<Tables> outputs = (*compiled->Find("b"))->RunBatch(inputs_);
      ASSERT_TRUE(outputs.ok()) << outputs.status();
      for (const auto& [i, expected] : expected_) {
        const Table& table = outputs->at(std::to_string(i));
        Rows rows;
        for (size_t row = 0; row < table.size(); ++row) {
          rows.push_back({table.at(row, 0), table.at(row, 1), table.at(row, 2)});
        }
        ASSERT_EQ(Texts(rows, twins_[i].ordered), expected) << "output " << i << " of " << compiled->Explain();
      }
    }
  }

 private:
  Twin Any() { return twins_[dice_.Below(twins_.size())]; }
  Places SomeFields() { return dice_.Pick<Places>({{0}, {0}, {1}, {2}, {0, 1}, {1, 0}, {2, 0}, {1, 2, 0}}); }

  Twin Input(const std::string& name) {
    // Inputs often share a domain, or joins would match nothing.
    if (domains_.empty() || dice_.OneIn(4)) domains_ = {dice_.Pick(KeyDomains()), dice_.Pick(KeyDomains())};
    const std::vector<Domain> columns = {
        domains_[0], domains_[1],
        dice_.Pick<Domain>({{Type::kInt, [](int64_t n) { return n % 100 - 30; }},
                            {Type::kDouble, [](int64_t n) { return static_cast<double>(n % 100) / 2; }},
                            {Type::kAny, [](int64_t n) { return n % 5 == 0 ? Value(0.5 * (n % 9)) : Value(n % 7); }}})};
    Rows rows(dice_.OneIn(20) ? dice_.Below(3) : size_ - dice_.Below(size_ / 2));
    Schema schema;
    for (const Domain& domain : columns) {
      schema.push_back({Names()[schema.size()], dice_.OneIn(5) ? Type::kAny : domain.type});
      const size_t distinct = dice_.Pick<size_t>({3, 20, size_ / 3, size_, 4 * size_, 0});
      const size_t null_odds = dice_.Pick<size_t>({4, size_ / 2, SIZE_MAX, SIZE_MAX});
      for (size_t row = 0; row < rows.size(); ++row) {
        rows[row].push_back(dice_.OneIn(null_odds) ? Value() : domain.value(distinct ? dice_.Below(distinct) : row));
      }
    }
    TableBuilder table(schema);
    for (const Row& row : rows) table.Add({row[0], row[1], row[2]});
    inputs_[name] = std::move(table).Finish();
    return {batch_.Input(name, schema), std::move(rows)};
  }

  // For steps whose result depends on the order of their input.
  static Twin Ordered(Twin in) {
    if (in.ordered) return in;
    const auto text = [](Tuple row) { return model::Text({row[0], row[1], row[2]}); };
    for (Row& row : in.rows) row.emplace_back(model::Text(row));
    Rows rows = model::Sorted(in.rows, {3}, Order::kAscending);
    for (Row& row : rows) row.pop_back();
    return {in.stream.Each(Names(), text, {"text"}).Sort({"text"}).Project(Names()), std::move(rows)};
  }

  Twin Filter(Twin in) {
    const int64_t bar = dice_.Below(8);
    const bool by_number = dice_.OneIn(2);
    const bool negate = dice_.OneIn(3);
    std::erase_if(in.rows, [&](const Row& row) {
      return negate == (by_number ? !row[2].is_null() && row[2].as_number() >= bar : !row[0].is_null());
    });
    const Predicate keep = by_number ? CompareTo(">=", bar) : NotNull();
    in.stream = in.stream.Filter({by_number ? "n" : "a"}, negate ? Negate(keep) : keep);
    return in;
  }

  // Swaps a and b, or makes 0 to 2 copies of each row, or turns a into text.
  Twin Map(Twin in) {
    const int64_t kind = dice_.Below(3);
    const auto copies = [](double n) { return static_cast<int64_t>(std::abs(n)) % 3; };
    Rows rows;
    for (const Row& row : in.rows) {
      if (kind == 0) rows.push_back({row[1], row[0], row[2]});
      if (kind == 1 && !row[2].is_null()) rows.insert(rows.end(), copies(row[2].as_number()), row);
      if (kind == 2) rows.push_back({row[0].is_null() || row[0].has_text() ? row[0] : ToJson(row[0]), row[1], row[2]});
    }
    const auto repeat = [copies](double n, Emitter<>& out) {
      for (int64_t i = 0; i < copies(n); ++i) out.Emit();
    };
    if (kind == 0) in.stream = in.stream.Each({"a", "b"}, LuaFunction("return b, a"), {"a", "b"});
    if (kind == 1) in.stream = in.stream.Each({"n"}, repeat, {});
    if (kind == 2) in.stream = in.stream.Each({"a"}, ToString(), {"a"});
    return {in.stream.Project(Names()), std::move(rows), in.ordered};
  }

  Twin Group(Twin in) {
    const std::map<std::string, Aggregator> all = {{"count", Count()}, {"count_distinct", CountDistinct()},
                                                   {"sum", Sum()},     {"collect", Collect()},
                                                   {"min", Min()},     {"max", Max()}};
    const Places keys = dice_.Pick<Places>({{}, {0}, {0}, {0}, {0, 1}, {0, 1}, {0, 1, 2}});
    std::vector<std::string> names(3);
    std::vector<Aggregation> aggregations;
    for (size_t field = keys.size(); field < 3; ++field) {
      names[field] = dice_.Pick<std::string>({"count", "count_distinct", "min", "max", field == 2 ? "sum" : "collect"});
      if (names[field] == "collect") in = Ordered(std::move(in));
      aggregations.push_back({Names({field}), all.at(names[field]), Names({field})});
    }
    Rows rows;
    for (const Rows& group : keys.empty() ? std::vector<Rows>{in.rows} : model::Grouped(in.rows, keys)) {
      Row& row = rows.emplace_back();
      for (size_t field = 0; field < 3; ++field) {
        row.push_back(field < keys.size() ? group[0][field] : model::Aggregated(names[field], group, field));
      }
    }
    return {aggregations.empty() ? in.stream.Distinct(Names())
                                 : in.stream.GroupBy(Names(keys)).ChainedAggregate(aggregations),
            std::move(rows), false};
  }

  Twin Sort(Twin in) {
    in = Ordered(std::move(in));
    const bool all = dice_.OneIn(2);
    const Places by = !all && dice_.OneIn(4) ? Places() : SomeFields();
    const Order order = dice_.OneIn(2) ? Order::kAscending : Order::kDescending;
    Rows rows = model::Sorted(in.rows, by, order);
    if (all) return {in.stream.Sort(Names(by), order), std::move(rows)};
    const size_t n = dice_.Pick<size_t>({1, 5, size_ / 10, size_ / 2});
    rows.resize(std::min(n, rows.size()));
    return {in.stream.FirstN(n, Names(by), order), std::move(rows)};
  }

  Twin Best(Twin in) {
    in = Ordered(std::move(in));
    const size_t by = dice_.Below(3);
    const bool least = dice_.OneIn(2);
    std::erase_if(in.rows, [by](const Row& row) { return row[by].is_null(); });
    std::ranges::reverse(in.rows);
    Rows rows = model::Sorted(in.rows, {by}, least ? Order::kAscending : Order::kDescending);
    rows.resize(std::min<size_t>(rows.size(), 1));
    return {least ? in.stream.MinBy(Names()[by]) : in.stream.MaxBy(Names()[by]), std::move(rows)};
  }

  Twin Join(Twin in) {
    Twin other = Any();
    const Places keys = dice_.OneIn(4) ? Places{0, 1} : Places{0};
    // Many rows on both sides of a key would be too much for the model.
    const auto largest = [&](const Rows& rows) {
      size_t most = 0;
      for (const Rows& group : model::Grouped(rows, keys)) most = std::max(most, group.size());
      return most;
    };
    const size_t most = largest(other.rows);
    if (most > 8 && most * largest(in.rows) > size_ / 4) {
      other.stream = other.stream.GroupBy(Names(keys)).Aggregate(Count(), {"n"});
      if (keys.size() == 1) other.stream = other.stream.Each({}, Constant("b"), {"b"}).Project(Names());
      const std::vector<Rows> groups = model::Grouped(std::exchange(other.rows, {}), keys);
      for (const Rows& rows : groups)
        other.rows.push_back({rows[0][0], keys.size() == 1 ? "b" : rows[0][1], rows.size()});
    }
    const auto type = static_cast<JoinType>(dice_.Below(4));
    const bool one_key = keys.size() == 1;
    const Places kept = one_key ? dice_.Pick<Places>({{0, 1, 4}, {0, 3, 2}, {3, 1, 2}}) : Places{0, 1, 3};
    Fields out = {"0", "1", "2", "3", "4"};
    out.resize(6 - keys.size());
    for (size_t field = 0; field < 3; ++field) out[kept[field]] = Names()[field];
    Rows rows = model::Joined(in.rows, other.rows, 3, keys.size(), type);
    for (Row& row : rows) row = model::Only(row, kept);
    Twin joined{in.stream.Join(other.stream, Names(keys), {.type = type, .out = out}).Project(Names()), rows, false};
    return rows.size() > 4 * size_ ? in : joined;
  }

  Twin Merge(Twin in) {
    const Twin other = Any();
    in.rows.insert(in.rows.end(), other.rows.begin(), other.rows.end());
    return {in.stream.Merge({other.stream}), std::move(in.rows), false};
  }

  Dice dice_;
  size_t size_;
  Topology topology_;
  Batch batch_;
  Tables inputs_;
  std::vector<Domain> domains_;
  std::vector<Twin> twins_;
  std::map<size_t, std::vector<std::string>> expected_;
};

TEST(RandomPipelines, AgreeWithTheModelOnEveryEngine) {
  for (uint64_t seed = 0; seed < 120 && !HasFailure(); ++seed) {
    const RandomPipeline pipeline(seed, seed % 3 == 0 ? 12 : 300, 6);
    for (const Variant& variant : Variants()) {
      SCOPED_TRACE(variant.name + ", seed " + std::to_string(seed));
      pipeline.Check(*variant.engine, variant.engine == &Engine::Default() ? 2 : 1);
    }
  }
}

TEST(RandomPipelines, AgreeWithTheModelInChunksOfTheUsualSize) {
  Engine one({.threads = 1});
  Engine eight({.threads = 8, .morsel_rows = 4096});
  for (uint64_t seed = 0; seed < 3 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    const RandomPipeline pipeline(seed, 40'000, 3);
    pipeline.Check(one, 1);
    pipeline.Check(eight, 1);
  }
}

}  // namespace
}  // namespace trident::testing
