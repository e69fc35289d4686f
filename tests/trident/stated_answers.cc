#include "tests/trident/stated_answers.h"

#include <re2/re2.h>

#include <sstream>
#include <vector>

#include "tests/must.h"
#include "tests/trident/support.h"
#include "trident/topology_file.h"

namespace trident::testing {
namespace {

struct Statement {
  std::string function;
  std::string args;
  std::string verb;
  std::string expected;
};

std::vector<Statement> StatementsIn(const std::string& source) {
  static const RE2 definition(R"re(^  ([\w-]+):|NewDrpcStream\("([\w-]+)"\))re");
  static const RE2 call(R"re((?:#|//) (?:([\w-]+) )?("(?:[^"\\]|\\.)*"|'[^']*') )re"
                        R"re((gives in any order|gives|fails with) (.*))re");
  static const RE2 like_a_call(R"re((?:#|//).*['"] (?:gives|fails))re");
  std::vector<Statement> statements;
  std::string function;
  std::istringstream lines(source);
  for (std::string line; std::getline(lines, line);) {
    if (std::string in_yaml, in_cpp; RE2::PartialMatch(line, definition, &in_yaml, &in_cpp)) {
      function = in_yaml + in_cpp;
    }
    Statement next;
    if (!RE2::PartialMatch(line, call, &next.function, &next.args, &next.verb, &next.expected)) {
      EXPECT_FALSE(RE2::PartialMatch(line, like_a_call)) << "cannot read the call in: " << line;
      continue;
    }
    if (next.function.empty()) next.function = function;
    next.args =
        next.args[0] == '"' ? std::string(ParseJson(next.args).text()) : next.args.substr(1, next.args.size() - 2);
    statements.push_back(next);
  }
  return statements;
}

void Check(const CompiledTopology& topology, const Statement& call) {
  const absl::StatusOr<std::string> reply = topology.Execute(call.function, call.args);
  if (call.verb == "fails with") {
    ASSERT_FALSE(reply.ok()) << *reply;
    EXPECT_TRUE(Contains(reply.status().ToString(), call.expected));
    return;
  }
  ASSERT_TRUE(reply.ok()) << reply.status();
  if (call.verb == "gives") {
    EXPECT_EQ(*reply, call.expected);
  } else {
    EXPECT_EQ(SortedRows(*reply), SortedRows(call.expected));
  }
}

}  // namespace

size_t CheckStatedAnswers(const Topology& topology, const std::string& source) {
  const std::vector<Statement> statements = StatementsIn(source);
  for (const Variant& variant : Variants()) {
    const auto compiled = Compile(topology, *variant.engine);
    for (const Statement& call : statements) {
      SCOPED_TRACE(variant.name + ": " + call.function + " " + call.args);
      Check(*compiled, call);
      // The second call gets the run that the first has left.
      const auto plan = compiled->Find(call.function);
      if (plan.ok() && !(*plan)->writes_state() && !(*plan)->calls_functions()) Check(*compiled, call);
    }
  }
  return statements.size();
}

size_t CheckStatedAnswers(const std::string& yaml) {
  if (std::string cause; RE2::PartialMatch(yaml, "# refused with (.*)", &cause)) {
    EXPECT_TRUE(Contains(RefusalOfFile(yaml), cause));
    return 1;
  }
  return CheckStatedAnswers(Must(ParseTopologyFile(yaml, {.path = "t.yaml"})).topology, yaml);
}

size_t CheckStatedAnswers(const std::string& source, const std::function<const CompiledTopology&()>& start) {
  const std::vector<Statement> statements = StatementsIn(source);
  for (const Statement& call : statements) {
    SCOPED_TRACE(call.function + " " + call.args);
    Check(start(), call);
  }
  return statements.size();
}

}  // namespace trident::testing
