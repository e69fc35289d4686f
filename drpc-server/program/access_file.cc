#include "drpc-server/program/access_file.h"

#include <algorithm>
#include <filesystem>

#include "client/files/file.h"
#include "client/files/yaml_file.h"
#include "client/flags/setter.h"
#include "trident/text.h"

namespace drpc {
namespace {

using trident::yaml::Node;

// Calls visit(key, value) for each entry. If there are `known` keys, no other is allowed. A null is refused, as
// rules that were left out by mistake would open a function to everyone.
template <typename Visit>
void ForEachEntry(const Node& map, const std::string& expected, const std::vector<std::string>& known, Visit visit) {
  if (map.kind != Node::Kind::kMap) map.Fail("expected " + expected);
  files::ForEachEntry(map, expected, [&](const Node& key, const Node& value) {
    if (!known.empty() && std::ranges::find(known, key.text) == known.end()) {
      key.Fail("no key " + trident::Quote(key.text) + trident::Suggest(key.text, known));
    }
    visit(key.text, value);
  });
}

std::vector<std::string> NamesOf(const Node& node) {
  if (node.kind == Node::Kind::kScalar) return {node.text};
  if (node.kind != Node::Kind::kList) node.Fail("expected a list of callers' names; [] is only the admin");
  std::vector<std::string> names;
  for (const trident::yaml::NodePtr& item : node.items) {
    if (item->kind != Node::Kind::kScalar) item->Fail("expected a caller's name");
    names.push_back(item->text);
  }
  return names;
}

FunctionRules RulesOf(const Node& node, FunctionRules rules) {
  ForEachEntry(node, "rules, such as {call: [web]}", {"call", "serve", "max_concurrent_calls"},
               [&](const std::string& key, const Node& value) {
                 if (key != "max_concurrent_calls") {
                   (key == "call" ? rules.call : rules.serve) = NamesOf(value);
                   return;
                 }
                 const absl::Status set = flags::IntoNumber(rules.max_concurrent_calls, 1, 1'000'000'000)(value.text);
                 if (!set.ok()) value.Fail(key + ": " + std::string(set.message()));
               });
  return rules;
}

void AddTokens(const Node& node, const std::filesystem::path& folder, AccessOptions& access) {
  ForEachEntry(node, "a file for each name, such as {web: web.token}", {},
               [&](const std::string& name, const Node& file) {
                 const absl::StatusOr<std::string> token = files::ReadToken(folder / file.text);
                 // The path is not repeated, as it may be the token itself.
                 if (!token.ok())
                   file.Fail("the value for " + trident::Quote(name) + " is not a readable file that holds a token");
                 access.tokens[name] = *token;
               });
}

// What a function's rules leave out is taken from those of "*", so that giving it a cap does not open it to everyone.
void AddFunctions(const Node& node, AccessOptions& access) {
  const std::string expected = "rules for each function, such as {reach: {call: [web]}}";
  ForEachEntry(node, expected, {}, [&](const std::string& name, const Node& rules) {
    if (name == "*") access.other_functions = RulesOf(rules, access.other_functions);
  });
  ForEachEntry(node, expected, {}, [&](const std::string& name, const Node& rules) {
    if (name == "*") return;
    FunctionRules& known = access.functions.try_emplace(name, access.other_functions).first->second;
    known = RulesOf(rules, known);
  });
}

}  // namespace

absl::Status ReadAccessFile(const std::string& path, AccessOptions& access) {
  return files::ReadYaml(path, [&](const Node& root) {
    ForEachEntry(root, "`tokens` and `functions`", {"tokens", "functions"},
                 [&](const std::string& key, const Node& value) {
                   if (key == "tokens") return AddTokens(value, std::filesystem::path(path).parent_path(), access);
                   AddFunctions(value, access);
                 });
  });
}

}  // namespace drpc
