#include "client/files/yaml_file.h"

#include "client/files/file.h"

namespace drpc::files {
namespace {

using trident::yaml::Node;

constexpr size_t kMaxSettingsBytes = size_t{1} << 20;

}  // namespace

absl::Status ReadYaml(const std::string& path, const std::function<void(const Node&)>& use) try {
  const absl::StatusOr<std::string> text = Read(path, kMaxSettingsBytes);
  if (text.ok()) use(*trident::yaml::Parse(*text));
  return text.status();
} catch (const trident::yaml::FileError& error) {
  return absl::InvalidArgumentError(path + ":" + std::to_string(error.line()) + ": " + error.what());
}

void ForEachEntry(const Node& map, const std::string& expected,
                  const std::function<void(const Node&, const Node&)>& visit) {
  if (map.kind != Node::Kind::kMap && map.kind != Node::Kind::kNull) map.Fail("expected " + expected);
  for (size_t i = 0; i < map.items.size(); i += 2) visit(*map.items[i], *map.items[i + 1]);
}

const Node* FindEntry(const Node& map, std::string_view key) {
  const Node* found = nullptr;
  ForEachEntry(map, "the key " + std::string(key), [&](const Node& name, const Node& value) {
    if (name.text == key) found = &value;
  });
  return found;
}

std::vector<std::string> TextsOf(const Node& node, const std::string& expected) {
  if (node.kind == Node::Kind::kScalar) return {node.text};
  if (node.kind == Node::Kind::kMap) node.Fail("expected " + expected + ", or a list");
  std::vector<std::string> texts;
  for (const trident::yaml::NodePtr& item : node.items) {
    if (item->kind != Node::Kind::kScalar) item->Fail("expected " + expected);
    texts.push_back(item->text);
  }
  return texts;
}

}  // namespace drpc::files
