#include <algorithm>
#include <set>

#include "trident/plan/program.h"

namespace trident {
namespace {

class Fuser {
 public:
  explicit Fuser(const Graph& graph)
      : graph_(graph), needed_(graph.nodes().size()), layouts_(graph.nodes().size()), ran_(graph.nodes().size()) {
    for (const Node& node : graph.nodes()) program_.steps.push_back({node});
    program_.operators = graph.operators();
    program_.traits = graph.traits();
  }

  Program Fuse() && {
    const NodeId count = program_.steps.size();
    for (NodeId id = count; id-- > 0;) FindNeeds(id);
    for (NodeId id = 0; id < count; ++id) LayOut(id);
    for (NodeId id = count; id-- > 0;) FindSinksInOrder(id);
    for (NodeId id = 0; id < count; ++id) {
      if (graph_.node(id).role == Role::kSource) Schedule(id);
    }
    return std::move(program_);
  }

 private:
  // Those of `columns`, which line up with `node.passed`, that something reads.
  ColumnIds Live(const Node& node, const ColumnIds& columns) const {
    ColumnIds live;
    for (size_t i = 0; i < columns.size(); ++i) {
      if (read_.contains(node.passed[i])) live.push_back(columns[i]);
    }
    return live;
  }

  ColumnIds Handed(const Node& node, const Node::Input& input) const {
    return node.role == Role::kMerge ? ColumnIds() : Concat(input.args, Live(node, input.payload));
  }

  ColumnIds Carried(NodeId id, const Node::Input& input) const {
    const Node& node = graph_.node(id);
    if (node.role == Role::kMerge) return Live(node, input.payload);
    std::set<ColumnId> carried = needed_[id];
    for (const ColumnId own : Concat(node.made, node.passed)) carried.erase(own);
    return {carried.begin(), carried.end()};
  }

  void FindNeeds(NodeId id) {
    for (const Node::Input& input : graph_.node(id).inputs) {
      for (const ColumnId column : Concat(Handed(graph_.node(id), input), Carried(id, input))) {
        needed_[input.from].insert(column);
        read_.insert(column);
      }
    }
  }

  std::vector<uint32_t> Positions(NodeId from, const ColumnIds& columns) const {
    std::vector<uint32_t> positions;
    for (const ColumnId column : columns) {
      positions.push_back(std::ranges::find(layouts_[from], column) - layouts_[from].begin());
    }
    return positions;
  }

  void LayOut(NodeId id) {
    const Node& node = graph_.node(id);
    Step& step = program_.steps[id];
    ColumnIds carried;
    for (const Node::Input& input : node.inputs) {
      const ColumnIds handed = Handed(node, input);
      carried = Carried(id, input);
      step.in_types = graph_.TypesOf(handed);
      program_.steps[input.from].edges.push_back({id, Positions(input.from, handed), Positions(input.from, carried)});
    }
    for (const ColumnId column : Concat(node.made, node.passed)) step.wanted.push_back(read_.contains(column));
    ColumnIds made = Concat(node.made, Live(node, node.passed));
    if (node.role == Role::kMerge) carried = std::exchange(made, {});
    step.carried_types = graph_.TypesOf(carried);
    step.made_types = graph_.TypesOf(made);
    layouts_[id] = Concat(carried, made);
  }

  void FindSinksInOrder(NodeId id) {
    Step& step = program_.steps[id];
    std::set<NodeId> sinks;
    if (step.node.in_order) sinks.insert(id);
    for (const Edge& edge : step.edges) {
      const std::vector<NodeId>& reached = program_.steps[edge.to].sinks_in_order;
      sinks.insert(reached.begin(), reached.end());
    }
    step.sinks_in_order.assign(sinks.begin(), sinks.end());
  }

  void Schedule(NodeId source) {
    if (ran_[source]) return;
    for (const NodeId first : graph_.node(source).after) {
      for (const NodeId root : graph_.node(first).roots) Schedule(root);
    }
    ran_[source] = true;
    program_.schedule.push_back(source);
    for (NodeId id = source; id < ran_.size(); ++id) {
      const Node& node = graph_.node(id);
      if (node.role != Role::kSink || ran_[id]) continue;
      ran_[id] = std::ranges::all_of(node.roots, [this](NodeId root) { return ran_[root]; });
      if (ran_[id]) program_.schedule.push_back(id);
    }
  }

  const Graph& graph_;
  Program program_;
  std::set<ColumnId> read_;
  std::vector<std::set<ColumnId>> needed_;
  std::vector<ColumnIds> layouts_;
  std::vector<bool> ran_;
};

}  // namespace

Program Fuse(const Graph& graph) { return Fuser(graph).Fuse(); }

}  // namespace trident
