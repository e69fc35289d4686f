// A plan as it runs: fused into pipelines, with columns by position and without those that nothing reads.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "trident/plan/graph.h"

namespace trident {

class Meters;
class PlanMeter;

struct Edge {
  NodeId to;
  // Positions in the chunk that leaves the parent: what the child is handed, and what it carries along.
  std::vector<uint32_t> args;
  std::vector<uint32_t> carried;
};

// The chunk that leaves a step has the carried columns and then those that it made.
struct Step {
  Node node;
  std::vector<Type> in_types;
  std::vector<Type> carried_types;
  std::vector<Type> made_types;
  // Whether anything reads each column of `node.made`, and then of `node.passed`.
  std::vector<bool> wanted;
  std::vector<Edge> edges;
  // The in-order sinks that its rows reach.
  std::vector<NodeId> sinks_in_order;
};

struct Program {
  std::vector<Step> steps;
  std::vector<OperatorFactory> operators;
  // In the order of running: a source, for the pipeline that it feeds, or a sink, to finish it.
  std::vector<NodeId> schedule;
  Traits traits;
  // Where its runs count their work, and its topology's counters.
  std::shared_ptr<PlanMeter> meter;
  std::shared_ptr<Meters> meters;
};

Program Fuse(const Graph& graph);

// Lines for the pipelines, and a Graphviz cluster whose node names start with `id`.
std::string Explain(const Program& program);
std::string ExplainDot(const Program& program, const std::string& title, const std::string& id);

}  // namespace trident
