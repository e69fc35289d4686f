// Typed access to the parts of a topology file. Everything here throws FileError at the line of what is wrong.
#pragma once

#include <chrono>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "trident/topology_file/document.h"
#include "trident/topology_file/shape.h"

namespace trident::yaml {

// A value, with what messages call it. Its shape is handed down to its parts.
class Setting {
 public:
  Setting(const Node& node, std::string name, Shape shape = {})
      : node_(&node), name_(std::move(name)), shape_(std::move(shape)) {}

  Setting As(Shape shape) const { return {*node_, name_, std::move(shape)}; }

  const Node& node() const { return *node_; }
  const std::string& name() const { return name_; }
  const Shape& shape() const { return shape_; }
  [[noreturn]] void Fail(std::string_view must_be) const;

  // A scalar as it is spelt.
  const std::string& Text() const;
  // A list of names, or one name.
  std::vector<std::string> Names() const;
  bool Flag() const;
  size_t Count() const;
  double Number() const;
  std::chrono::nanoseconds Duration() const;
  // A whole number of them; 0 is allowed.
  std::chrono::milliseconds Milliseconds() const;
  // The index of its text in `choices`. `what` is their kind, such as "step".
  size_t OneOf(std::string_view what, const std::vector<std::string>& choices) const;
  // The same among the choices of its shape.
  size_t OneOf(std::string_view what) const;

  // The value of one of a map's keys, before it is known which others it may have.
  std::optional<Setting> Peek(std::string_view key) const;

  // Null is an empty list or map.
  std::vector<Setting> Items() const;
  // Each is named by its key, and comes with its key's line.
  std::vector<std::pair<Setting, int>> Entries() const;

 private:
  const Node* node_;
  std::string name_;
  Shape shape_;
};

// A map that has the required keys of its shape, and no unknown ones.
class Settings {
 public:
  explicit Settings(const Setting& map);

  std::optional<Setting> Find(std::string_view key) const;
  Setting Get(std::string_view key) const;

  // Empty or false if the key is missing.
  std::string Text(std::string_view key, const std::string& otherwise = "") const;
  std::vector<std::string> Names(std::string_view key) const;
  bool Flag(std::string_view key) const;

  [[noreturn]] void Fail(const std::string& cause) const { map_.node().Fail(cause); }

 private:
  Setting map_;
  const Keys* keys_;
};

// Finds the entry of a table whose `key` a setting names.
template <typename Entry>
const Entry& Choose(const Setting& setting, std::string_view what, const std::vector<Entry>& table) {
  std::vector<std::string> names;
  names.reserve(table.size());
  for (const Entry& entry : table) names.push_back(entry.key.name);
  return table[setting.OneOf(what, names)];
}

template <typename Entry>
Keys KeysOf(const std::vector<Entry>& table) {
  Keys keys;
  keys.reserve(table.size());
  for (const Entry& entry : table) keys.push_back(entry.key);
  return keys;
}

}  // namespace trident::yaml
