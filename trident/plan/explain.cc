#include <algorithm>
#include <map>

#include "trident/plan/outline.h"
#include "trident/plan/program.h"
#include "trident/text/message.h"

namespace trident {
namespace {

// Pipelines are numbered from 1 in the order in which they run.
class Stages {
 public:
  explicit Stages(const Program& program) : program_(program) {
    for (const NodeId id : program.schedule) {
      if (program.steps[id].node.role == Role::kSource) sources_.push_back(id);
    }
  }

  const std::vector<NodeId>& sources() const { return sources_; }

  // The last stage that feeds `id`.
  size_t Of(NodeId id) const {
    size_t stage = 0;
    for (const NodeId root : program_.steps[id].node.roots) {
      stage = std::max<size_t>(stage, std::ranges::find(sources_, root) - sources_.begin() + 1);
    }
    return stage;
  }

  std::string Label(NodeId id) const {
    const Node& node = program_.steps[id].node;
    return node.label.empty() ? Cat("results of stage ", Of(node.after[0])) : node.label;
  }

 private:
  const Program& program_;
  std::vector<NodeId> sources_;
};

class TextWriter {
 public:
  explicit TextWriter(const Program& program) : program_(program), stages_(program) {}

  std::string Write() && {
    for (const NodeId source : stages_.sources()) {
      text_ += Cat("  stage ", stages_.Of(source), "\n");
      Chain(source, "    ", "    ");
    }
    return std::move(text_);
  }

 private:
  // A merge is reached once for each input, and what follows it is shown after the last.
  void Chain(NodeId id, const std::string& first_indent, const std::string& indent) {
    for (const std::string* margin = &first_indent;; margin = &indent) {
      const Step& step = program_.steps[id];
      const bool goes_on = ++visits_[id] >= step.node.inputs.size();
      text_ += Cat(*margin, stages_.Label(id), goes_on ? "" : " (goes on below)", "\n");
      if (!goes_on) return;
      if (step.edges.size() != 1) break;
      id = step.edges[0].to;
    }
    for (const Edge& edge : program_.steps[id].edges) Chain(edge.to, indent + "- ", indent + "  ");
  }

  const Program& program_;
  Stages stages_;
  std::map<NodeId, size_t> visits_;
  std::string text_;
};

std::string DotString(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') quoted += '\\';
    if (c == '&') {
      quoted += "&amp;";
    } else {
      quoted += static_cast<unsigned char>(c) < ' ' ? ' ' : c;
    }
  }
  return quoted + '"';
}

}  // namespace

std::string Explain(const Program& program) { return TextWriter(program).Write(); }

Outline OutlineOf(const Program& program) {
  const Stages stages(program);
  Outline outline;
  for (NodeId id = 0; id < program.steps.size(); ++id) {
    const Node& node = program.steps[id].node;
    if (node.label.empty()) {
      outline.shown_as.push_back(outline.shown_as[node.after[0]]);
      continue;
    }
    outline.shown_as.push_back(outline.steps.size());
    StepReport& step = outline.steps.emplace_back(StepReport{node.label, {}, static_cast<uint32_t>(stages.Of(id))});
    for (const Node::Input& input : node.inputs) step.inputs.push_back(outline.shown_as[input.from]);
    // A join reads the table that a sink has filled.
    for (NodeId earlier = 0; earlier < id; ++earlier) {
      const Node& sink = program.steps[earlier].node;
      const bool reads =
          node.role == Role::kSource ? sink.slot == node.slot : std::ranges::count(node.after, earlier) != 0;
      if (sink.role == Role::kSink && reads) step.inputs.push_back(outline.shown_as[earlier]);
    }
  }
  return outline;
}

std::string ExplainDot(const Program& program, const std::string& title, const std::string& id) {
  const Stages stages(program);
  std::vector<std::string> boxes(stages.sources().size());
  std::string arrows;
  for (NodeId node = 0; node < program.steps.size(); ++node) {
    const Step& step = program.steps[node];
    boxes[stages.Of(node) - 1] += Cat("      ", id, "_", node, " [label=", DotString(stages.Label(node)), "];\n");
    for (const Edge& edge : step.edges) arrows += Cat("    ", id, "_", node, " -> ", id, "_", edge.to, ";\n");
    if (step.node.role != Role::kSource) continue;
    for (const NodeId first : step.node.after) {
      arrows += Cat("    ", id, "_", first, " -> ", id, "_", node, " [style=dashed];\n");
    }
  }
  std::string dot = Cat("  subgraph cluster_", id, " {\n    label=", DotString(title), ";\n");
  for (size_t stage = 1; stage <= boxes.size(); ++stage) {
    dot += Cat("    subgraph cluster_", id, "_", stage, " {\n      label=\"stage ", stage, "\";\n", boxes[stage - 1],
               "    }\n");
  }
  return dot + arrows + "  }\n";
}

}  // namespace trident
