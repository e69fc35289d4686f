// Reads the YAML files that hold settings. What is given a node throws trident::yaml::FileError, by Node::Fail.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "trident/topology_file/document.h"

namespace drpc::files {

// Hands the file's document to `use`. Errors start with the path, and the line if there is one.
absl::Status ReadYaml(const std::string& path, const std::function<void(const trident::yaml::Node& root)>& use);

// A null is an empty map. `expected` describes the map, for the error if it is none.
void ForEachEntry(const trident::yaml::Node& map, const std::string& expected,
                  const std::function<void(const trident::yaml::Node& key, const trident::yaml::Node& value)>& visit);

// Null if there is no such key.
const trident::yaml::Node* FindEntry(const trident::yaml::Node& map, std::string_view key);

// A list of scalars, one scalar, or none. `expected` describes one.
std::vector<std::string> TextsOf(const trident::yaml::Node& node, const std::string& expected);

}  // namespace drpc::files
