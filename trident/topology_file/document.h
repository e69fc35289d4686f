// A YAML document as a tree with line numbers, checked against the limits that yaml-cpp does not have.
#pragma once

#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "trident/value.h"

namespace trident::yaml {

class FileError : public std::runtime_error {
 public:
  FileError(int line, const std::string& cause) : std::runtime_error(cause), line_(line) {}

  int line() const { return line_; }

 private:
  int line_;
};

struct Node;
// An alias shares the node of its anchor.
using NodePtr = std::shared_ptr<const Node>;

struct Node {
  enum class Kind : uint8_t { kNull, kScalar, kList, kMap };

  [[noreturn]] void Fail(const std::string& cause) const { throw FileError(line, cause); }

  // The value that it spells. An unquoted scalar is a bool, an int or a double if YAML 1.2 reads it so.
  Value ToValue() const;

  Kind kind = Kind::kNull;
  bool quoted = false;
  int line = 1;
  std::string text;
  // A list's items, or a map's keys, which are scalars, each followed by its value.
  std::vector<NodePtr> items;
  // With aliases written out: how many nodes and bytes of text it has, and how deep they nest.
  size_t nodes = 1;
  size_t bytes = 0;
  int depth = 0;
  // Whether its text starts with an argument that was set, or with a variable of the environment.
  bool from_outside = false;
  // The working folder of that argument, if it has its own.
  const std::string* folder = nullptr;
};

// Adds `item` to a list or map. Throws FileError if that passes a limit.
void AddItem(Node& parent, NodePtr item);

// Throws FileError.
NodePtr Parse(std::string_view text);

}  // namespace trident::yaml
