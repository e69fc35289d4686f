#include "drpc-server/program/access_file.h"

#include <algorithm>
#include <filesystem>

#include "client/files/file.h"
#include "client/flags/setter.h"
#include "trident/text.h"
#include "trident/topology_file/document.h"

namespace drpc {
namespace {

using trident::yaml::Node;

constexpr size_t kMaxAccessFileBytes = size_t{1} << 20;

// Calls visit(key, value) for each entry. If there are `known` keys, no other is allowed.
template <typename Visit>
void ForEachEntry(const Node& map, const std::string& expected, const std::vector<std::string>& known, Visit visit) {
  if (map.kind != Node::Kind::kMap) map.Fail("expected " + expected);
  for (size_t i = 0; i < map.items.size(); i += 2) {
    const std::string& key = map.items[i]->text;
    if (!known.empty() && std::ranges::find(known, key) == known.end()) {
      map.items[i]->Fail("no key " + trident::Quote(key) + trident::Suggest(key, known));
    }
    visit(key, *map.items[i + 1]);
  }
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

absl::Status ReadAccessFile(const std::string& path, AccessOptions& access) try {
  const absl::StatusOr<std::string> text = files::Read(path, kMaxAccessFileBytes);
  if (!text.ok()) return text.status();
  ForEachEntry(*trident::yaml::Parse(*text), "`tokens` and `functions`", {"tokens", "functions"},
               [&](const std::string& key, const Node& value) {
                 if (key == "tokens") return AddTokens(value, std::filesystem::path(path).parent_path(), access);
                 AddFunctions(value, access);
               });
  return absl::OkStatus();
} catch (const trident::yaml::FileError& error) {
  return absl::InvalidArgumentError(path + ":" + std::to_string(error.line()) + ": " + error.what());
}

}  // namespace drpc
