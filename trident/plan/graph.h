// A plan while it is being built. Columns have numbers that hold throughout the plan, so renaming and projecting add
// no node.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "trident/plan/operator.h"
#include "trident/plan/stream_parts.h"

namespace trident {

class StateCatalog;

using ColumnId = uint32_t;
using ColumnIds = std::vector<ColumnId>;
using NodeId = uint32_t;
using Names = std::span<const std::string>;

// The named fields of a stream, as they leave a node.
struct Flow {
  // These throw Error for an unknown name.
  ColumnId Find(const std::string& name) const;
  ColumnIds Find(Names wanted) const;
  Flow Only(Names wanted) const;
  Flow Without(Names unwanted) const;

  // Puts the new fields last. One whose name is taken replaces the old field, in its place.
  Flow With(NodeId at, Names new_names, std::span<const ColumnId> new_ids) const;

  NodeId node = 0;
  std::vector<std::string> names;
  ColumnIds ids;
};

// Throws Error if a name is given twice.
void CheckDistinct(Names names);

enum class Role : uint8_t { kSource, kKernel, kMerge, kSink };

// `in` has the types of the sink's chunks, and is empty for an operator that is only a source.
using OperatorFactory = std::function<std::unique_ptr<Operator>(Run& run, std::span<const Type> in)>;

struct Node {
  struct Input {
    NodeId from;
    ColumnIds args;
    // The columns that become `passed`. They follow `args`, and only if something reads them later.
    ColumnIds payload;
  };

  Role role = Role::kKernel;
  // How explanations show it.
  std::string label;
  std::vector<Input> inputs;
  // The columns that it always makes, and those that it passes on from a payload if they are read. A kernel also
  // carries along those of its input that are read.
  ColumnIds made;
  ColumnIds passed;

  // For a kernel. A sink has only a cost.
  BoundFunction function;
  // For a filter: whether a stream counts the rows that it drops.
  bool counted = false;
  // For a source or a sink: the operator.
  size_t slot = 0;
  // For a sink: whether it takes morsels in turn.
  bool in_order = false;
  // For a source: the nodes that must have seen all their rows before it starts.
  std::vector<NodeId> after;

  // Set by the graph: the step that errors name, and the sources that feed it.
  std::string where;
  std::vector<NodeId> roots;
};

// What the steps of a plan need of the threads and states around it.
struct Traits {
  bool blocks = false;
  bool calls = false;
  bool uses_state = false;
  size_t state_writes = 0;
  // A state in a shared store that it reads or writes, and one that it writes; and one elsewhere that it writes.
  std::optional<size_t> uses_shared;
  std::optional<size_t> writes_shared;
  std::optional<size_t> writes_local;
};

class Graph {
 public:
  // `stream` is null for a function or a batch plan.
  Graph(Services& services, StateCatalog& states, StreamParts* stream)
      : services_(services), states_(states), stream_(stream) {}

  // Names the step whose nodes come next: for callers, and with its place in a file for the author.
  void BeginStep(std::string where, std::string origin) {
    where_ = std::move(where);
    origin_ = std::move(origin);
  }
  const std::string& origin() const { return origin_; }

  ColumnIds NewColumns(std::span<const Type> types);
  std::vector<Type> TypesOf(std::span<const ColumnId> ids) const;
  Type TypeOf(ColumnId id) const { return types_[id]; }

  // Checks a function or an aggregator against the fields `in` of `flow`.
  template <typename Bound>
  Bound Bind(const Recipe<Bound>& recipe, const Flow& flow, Names in, Names out) {
    CheckDistinct(out);
    traits_.blocks |= recipe.blocks;
    return recipe.bind({in, TypesOf(flow.Find(in)), out, services_});
  }

  NodeId Add(Node node);
  // The kernel's new columns are node(id).made.
  NodeId AddKernel(std::string label, NodeId from, ColumnIds args, BoundFunction function);
  size_t AddOperator(OperatorFactory factory);

  // Adds `sink` and the source that gives its results: columns of `types`, then the payload. The result has their ids,
  // and no names.
  Flow AddBreaker(Node sink, std::span<const Type> types, OperatorFactory factory);

  // Whether `node` can see all its rows only once something that feeds `other` has run.
  bool WaitsFor(NodeId node, NodeId other) const;
  // Makes all that feeds `node` start only when `first` has seen all its rows.
  void RunAfter(NodeId node, NodeId first);

  void CountDrops(NodeId filter) { nodes_[filter].counted = true; }

  const Node& node(NodeId id) const { return nodes_[id]; }
  const std::vector<Node>& nodes() const { return nodes_; }
  const std::vector<OperatorFactory>& operators() const { return operators_; }
  Traits& traits() { return traits_; }
  const Traits& traits() const { return traits_; }
  StateCatalog& states() { return states_; }
  bool is_stream() const { return stream_ != nullptr; }
  // Throws Error unless it is one.
  StreamParts& stream();

 private:
  Services& services_;
  StateCatalog& states_;
  StreamParts* stream_;
  std::string where_;
  std::string origin_;
  std::vector<Type> types_;
  std::vector<Node> nodes_;
  std::vector<OperatorFactory> operators_;
  Traits traits_;
};

// `a` followed by `b`.
template <typename T>
std::vector<T> Concat(std::vector<T> a, std::span<const std::type_identity_t<T>> b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

}  // namespace trident
