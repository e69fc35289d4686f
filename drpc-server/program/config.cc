#include <algorithm>
#include <filesystem>

#include "client/files/file.h"
#include "drpc-server/program/settings.h"
#include "trident/text.h"
#include "trident/topology_file/document.h"

namespace drpc {
namespace {

using trident::yaml::Node;

constexpr size_t kMaxConfigBytes = size_t{1} << 20;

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

absl::Status ReadConfig(const std::string& path, const std::vector<Setting>& settings) try {
  const absl::StatusOr<std::string> text = files::Read(path, kMaxConfigBytes);
  if (!text.ok()) return text.status();
  const trident::yaml::NodePtr root = trident::yaml::Parse(*text);
  if (root->kind != Node::Kind::kMap && root->kind != Node::Kind::kNull) {
    root->Fail("expected settings, such as `grpc-port: 3770`");
  }
  const std::filesystem::path folder = std::filesystem::path(path).parent_path();
  for (size_t i = 0; i < root->items.size(); i += 2) {
    const Setting& setting = Find(*root->items[i], settings);
    const trident::yaml::NodePtr& value = root->items[i + 1];
    const bool several = setting.repeatable && value->kind == Node::Kind::kList;
    for (const trident::yaml::NodePtr& item : several ? value->items : std::vector{value}) Set(setting, *item, folder);
  }
  return absl::OkStatus();
} catch (const trident::yaml::FileError& error) {
  return absl::InvalidArgumentError(path + ":" + std::to_string(error.line()) + ": " + error.what());
}

}  // namespace drpc
