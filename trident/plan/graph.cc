#include "trident/plan/graph.h"

#include <algorithm>

#include "trident/text/message.h"

namespace trident {
namespace {

// Planning takes time in the square of these.
constexpr size_t kMostFields = 1000;
constexpr size_t kMostNodes = 5000;

bool Has(Names names, const std::string& name) { return std::ranges::find(names, name) != names.end(); }

}  // namespace

ColumnId Flow::Find(const std::string& name) const {
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) {
    throw Error(Cat("no field ", Quote(name), "; the stream has ", Listed(names), Suggest(name, names)));
  }
  return ids[found - names.begin()];
}

ColumnIds Flow::Find(Names wanted) const {
  ColumnIds found;
  for (const std::string& name : wanted) found.push_back(Find(name));
  return found;
}

Flow Flow::Only(Names wanted) const {
  CheckDistinct(wanted);
  return {node, {wanted.begin(), wanted.end()}, Find(wanted)};
}

Flow Flow::Without(Names unwanted) const {
  std::vector<std::string> others = names;
  std::erase_if(others, [&](const std::string& name) { return Has(unwanted, name); });
  return Only(others);
}

Flow Flow::With(NodeId at, Names new_names, std::span<const ColumnId> new_ids) const {
  CheckDistinct(new_names);
  Flow next{at, names, ids};
  for (size_t i = 0; i < new_names.size(); ++i) {
    if (const auto old = std::ranges::find(names, new_names[i]); old != names.end()) {
      next.ids[old - names.begin()] = new_ids[i];
    } else {
      next.names.push_back(new_names[i]);
      next.ids.push_back(new_ids[i]);
    }
  }
  if (next.names.size() > kMostFields) throw Error(Cat("a stream has at most ", kMostFields, " fields"));
  return next;
}

void CheckDistinct(Names names) {
  if (names.size() > kMostFields) throw Error(Cat("a stream has at most ", kMostFields, " fields"));
  std::vector<std::string_view> sorted(names.begin(), names.end());
  std::ranges::sort(sorted);
  if (const auto twice = std::ranges::adjacent_find(sorted); twice != sorted.end()) {
    throw Error(Cat("the field ", Quote(*twice), " is named twice"));
  }
}

StreamParts& Graph::stream() {
  if (stream_ == nullptr) throw Error("only a stream or a job has this step");
  return *stream_;
}

ColumnIds Graph::NewColumns(std::span<const Type> types) {
  ColumnIds ids;
  for (const Type type : types) {
    ids.push_back(types_.size());
    types_.push_back(type);
  }
  return ids;
}

std::vector<Type> Graph::TypesOf(std::span<const ColumnId> ids) const {
  std::vector<Type> types;
  for (const ColumnId id : ids) types.push_back(types_[id]);
  return types;
}

NodeId Graph::Add(Node node) {
  if (nodes_.size() == kMostNodes) throw Error(Cat("a plan has at most ", kMostNodes, " operators"));
  const NodeId id = nodes_.size();
  node.where = where_;
  if (node.role == Role::kSource) node.roots = {id};
  for (const Node::Input& input : node.inputs) {
    std::vector<NodeId> roots;
    std::ranges::set_union(node.roots, nodes_[input.from].roots, std::back_inserter(roots));
    node.roots = std::move(roots);
  }
  nodes_.push_back(std::move(node));
  return id;
}

NodeId Graph::AddKernel(std::string label, NodeId from, ColumnIds args, BoundFunction function) {
  ColumnIds made = NewColumns(function.types);
  return Add({.label = std::move(label),
              .inputs = {{from, std::move(args)}},
              .made = std::move(made),
              .function = std::move(function)});
}

size_t Graph::AddOperator(OperatorFactory factory) {
  operators_.push_back(std::move(factory));
  return operators_.size() - 1;
}

Flow Graph::AddBreaker(Node sink, std::span<const Type> types, OperatorFactory factory) {
  sink.role = Role::kSink;
  sink.slot = AddOperator(std::move(factory));
  sink.passed = NewColumns(TypesOf(sink.inputs[0].payload));
  Node source{.role = Role::kSource, .made = NewColumns(types), .passed = sink.passed, .slot = sink.slot};
  source.after = {Add(std::move(sink))};
  ColumnIds ids = Concat(source.made, source.passed);
  return {Add(std::move(source)), {}, std::move(ids)};
}

bool Graph::WaitsFor(NodeId node, NodeId other) const {
  std::vector<bool> seen(nodes_.size());
  for (std::vector<NodeId> open = {node}; !open.empty();) {
    const NodeId next = open.back();
    open.pop_back();
    for (const NodeId root : nodes_[next].roots) {
      if (seen[root]) continue;
      seen[root] = true;
      open = Concat(std::move(open), nodes_[root].after);
    }
  }
  return std::ranges::any_of(nodes_[other].roots, [&](NodeId root) { return seen[root]; });
}

void Graph::RunAfter(NodeId node, NodeId first) {
  for (const NodeId root : nodes_[node].roots) nodes_[root].after.push_back(first);
}

}  // namespace trident
