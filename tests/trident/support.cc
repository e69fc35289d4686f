#include "tests/trident/support.h"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "tests/must.h"
#include "trident/data/json_reader.h"
#include "trident/topology_file.h"

namespace trident::testing {

const std::vector<Variant>& Variants() {
  static const auto* const variants = new std::vector<Variant>{
      {"default", &Engine::Default()},
      {"one row a chunk", new Engine({.threads = 3, .chunk_rows = 1, .morsel_rows = 2})},
      {"8 threads", new Engine({.threads = 8, .chunk_rows = 7, .morsel_rows = 16})},
      {"colliding hashes", new Engine({.threads = 2, .chunk_rows = 50, .morsel_rows = 64, .collide_hashes = true})},
      {"1 thread", new Engine({.threads = 1, .chunk_rows = 16, .morsel_rows = 40})},
  };
  return *variants;
}

std::shared_ptr<CompiledTopology> Compile(const Topology& topology, Engine& engine) {
  std::shared_ptr<CompiledTopology> compiled = Must(topology.Compile(engine));
  if (const absl::Status loaded = compiled->Load(); !loaded.ok()) throw Error(loaded);
  return compiled;
}

std::shared_ptr<CompiledTopology> CompileFile(std::string_view yaml, Engine& engine) {
  return Compile(Must(ParseTopologyFile(yaml, {.path = "t.yaml"})).topology, engine);
}

std::string Answer(const CompiledTopology& topology, std::string_view function, std::string_view args) {
  const absl::StatusOr<std::string> reply = topology.Execute(function, args);
  return reply.ok() ? *reply : reply.status().ToString();
}

std::string Answer(const Topology& topology, std::string_view args) {
  std::string usual = Answer(*Compile(topology), "f", args);
  for (const Variant& variant : Variants()) {
    const auto compiled = Compile(topology, *variant.engine);
    EXPECT_EQ(Answer(*compiled, "f", args), usual) << variant.name;
    if (!compiled->functions().back()->writes_state()) {
      EXPECT_EQ(Answer(*compiled, "f", args), usual) << variant.name << ", on a run that is used again";
    }
  }
  return usual;
}

std::string AnswerOfSteps(std::string_view steps, std::string_view args) {
  const std::string yaml = "functions: {f: [" + std::string(steps) + "]}";
  return Answer(Must(ParseTopologyFile(yaml, {.path = "t.yaml"})).topology, args);
}

std::string Refusal(const Topology& topology) { return std::string(topology.Compile().status().message()); }

std::string RefusalOfFile(std::string_view yaml) {
  const absl::StatusOr<TopologyFile> file = ParseTopologyFile(yaml, {.path = "t.yaml"});
  return file.ok() ? Refusal(file->topology) : std::string(file.status().message());
}

Value ParseJson(std::string_view text) {
  Budget budget;
  Arena arena(budget);
  JsonReader reader(budget);
  reader.Parse(arena.CopyText(text));
  return reader.Root(arena);
}

std::vector<std::string> SortedRows(std::string_view reply) {
  const Value list = ParseJson(reply);
  std::vector<std::string> rows;
  for (const ValueView row : list.items()) rows.push_back(ToJson(row));
  std::ranges::sort(rows);
  return rows;
}

std::string Repeated(std::string_view text, size_t times) {
  std::string all;
  while (times-- > 0) all += text;
  return all;
}

std::string ReadSource(const std::string& path) {
  const char* root = std::getenv("DRPC_SOURCE_DIR");
  const std::ifstream file(std::string(root != nullptr ? root : ".") + "/" + path);
  if (!file) throw Error("cannot read " + path + "; set DRPC_SOURCE_DIR to the checkout");
  return (std::ostringstream() << file.rdbuf()).str();
}

::testing::AssertionResult Contains(const std::string& text, std::string_view part) {
  if (text.find(part) != std::string::npos) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << "\n  " << text.substr(0, 2000) << "\nlacks\n  " << part;
}

}  // namespace trident::testing
