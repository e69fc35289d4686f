#include <algorithm>

#include "client/files/yaml_file.h"
#include "drpc-server/program/storm_config.h"
#include "trident/text.h"

namespace drpc {
namespace {

using trident::yaml::Node;
using Names = std::vector<std::string>;

void Narrow(std::optional<Names>& list, const Names& allowed) {
  if (!list) list = allowed;
  std::erase_if(*list, [&](const std::string& name) { return std::ranges::find(allowed, name) == allowed.end(); });
}

// What an entry leaves out is allowed to nobody.
void NarrowBy(const Node& entry, FunctionRules& rules) {
  Names callers;
  Names servers;
  files::ForEachEntry(entry, "`client.users` and `invocation.user`", [&](const Node& key, const Node& value) {
    if (key.text != "client.users" && key.text != "invocation.user") {
      key.Fail("no key " + trident::Quote(key.text) + "; expected `client.users` or `invocation.user`");
    }
    (key.text == "client.users" ? callers : servers) = files::TextsOf(value, "a user's name");
  });
  Narrow(rules.call, callers);
  Narrow(rules.serve, servers);
}

}  // namespace

absl::Status ApplyStormAcl(const std::string& path, bool strict, AccessOptions& access) {
  constexpr std::string_view kKey = "drpc.authorizer.acl";
  std::map<std::string, FunctionRules, std::less<>> listed;
  absl::Status read = files::ReadYaml(path, [&](const Node& root) {
    const Node* lists = files::FindEntry(root, kKey);
    if (lists == nullptr) root.Fail("expected the key " + std::string(kKey));
    files::ForEachEntry(*lists, "an entry for each function", [&](const Node& function, const Node& entry) {
      const auto known = access.functions.find(function.text);
      NarrowBy(entry, listed[function.text] = known != access.functions.end() ? known->second : access.other_functions);
    });
  });
  if (!read.ok()) return read;
  if (strict) {
    access.other_functions.call = access.other_functions.serve = Names();
    for (auto& [name, rules] : access.functions) rules.call = rules.serve = Names();
  }
  for (auto& [name, rules] : listed) access.functions[name] = std::move(rules);
  return absl::OkStatus();
}

}  // namespace drpc
