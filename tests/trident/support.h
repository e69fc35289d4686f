// What the engine's tests share.
#pragma once

#include <gtest/gtest.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "trident/topology.h"

namespace trident::testing {

// Engines that must all give the same results: the default, one row a chunk, small morsels on 8 threads, colliding
// hashes, and one thread.
struct Variant {
  std::string name;
  Engine* engine;
};
const std::vector<Variant>& Variants();

// These throw Error if the topology is refused. Both load its streams.
std::shared_ptr<CompiledTopology> Compile(const Topology& topology, Engine& engine = Engine::Default());
std::shared_ptr<CompiledTopology> CompileFile(std::string_view yaml, Engine& engine = Engine::Default());

// The reply, or the failure as "CODE: message".
std::string Answer(const CompiledTopology& topology, std::string_view function, std::string_view args);

// The answer of the function "f", after checking that every variant gives it.
std::string Answer(const Topology& topology, std::string_view args);

// The same for a function with these steps, the inside of a YAML list.
std::string AnswerOfSteps(std::string_view steps, std::string_view args);

// Why the topology or the file is refused; empty if it is not.
std::string Refusal(const Topology& topology);
std::string RefusalOfFile(std::string_view yaml);

Value ParseJson(std::string_view text);
// A JSON list's items, each as JSON, sorted.
std::vector<std::string> SortedRows(std::string_view reply);

std::string Repeated(std::string_view text, size_t times);

// A file of the checkout.
std::string ReadSource(const std::string& path);

::testing::AssertionResult Contains(const std::string& text, std::string_view part);

}  // namespace trident::testing
