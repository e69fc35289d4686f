#include <algorithm>
#include <filesystem>

#include "client/files/yaml_file.h"
#include "drpc-server/program/settings.h"
#include "trident/text.h"

namespace drpc {
namespace {

using trident::yaml::Node;

// Storm's keys all have dots. One that is ours but for its dots is a slip.
bool IsStorms(std::string key, const std::vector<Setting>& settings) {
  if (key.find('.') == std::string::npos) return false;
  std::ranges::replace(key, '.', '-');
  return std::ranges::find(settings, key, &Setting::name) == settings.end();
}

const Setting& Find(const Node& key, const std::vector<Setting>& settings) {
  const auto found = std::ranges::find(settings, key.text, &Setting::name);
  if (found != settings.end()) return *found;
  std::vector<std::string> names(settings.size());
  std::ranges::transform(settings, names.begin(), &Setting::name);
  key.Fail("no setting " + trident::Quote(key.text) + trident::Suggest(key.text, names));
}

void Set(const Setting& setting, const Node& value, const std::filesystem::path& folder) {
  if (value.text.empty()) value.Fail(setting.name + " takes one " + setting.value_name);
  const absl::Status status = setting.set(setting.is_path ? (folder / value.text).string() : value.text);
  if (!status.ok()) value.Fail(setting.name + ": " + std::string(status.message()));
}

}  // namespace

absl::StatusOr<StormConfig> ReadConfig(const std::string& path, ServerOptions& options) {
  const std::vector<Setting> settings = SettingsOf(options);
  const std::filesystem::path folder = std::filesystem::path(path).parent_path();
  StormConfig storm;
  absl::Status read = files::ReadYaml(path, [&](const Node& root) {
    StormConfig::Keys storms;
    std::vector<std::pair<const Setting*, const Node*>> ours;
    files::ForEachEntry(root, "settings, such as `grpc-port: 3770`", [&](const Node& key, const Node& value) {
      if (IsStorms(key.text, settings)) {
        storms[key.text] = std::make_shared<Node>(value);
      } else if (const Setting& setting = Find(key, settings); setting.repeatable && value.kind == Node::Kind::kList) {
        for (const trident::yaml::NodePtr& item : value.items) ours.emplace_back(&setting, item.get());
      } else {
        ours.emplace_back(&setting, &value);
      }
    });
    storm = StormConfig(path, std::move(storms), options);
    for (const auto& [setting, value] : ours) Set(*setting, *value, folder);
  });
  if (!read.ok()) return read;
  return storm;
}

}  // namespace drpc
