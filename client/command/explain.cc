// drpc explain
#include <memory>

#include "client/command/commands.h"
#include "client/command/output.h"
#include "client/command/topology_flags.h"

namespace drpc::command {
namespace {

struct ExplainFlags {
  TopologyFlags topology;
  bool dot = false;
};

Exit Explain(const ExplainFlags& given) {
  const auto topology = given.topology.Compile(trident::Engine::Default());
  if (!topology.ok()) return BadFile(topology.status());
  const std::string text = given.dot ? (*topology)->ExplainDot() : (*topology)->Explain();
  return Print(text, text.ends_with('\n') ? "" : "\n");
}

}  // namespace

void AddExplain(flags::Command& program) {
  const auto given = std::make_shared<ExplainFlags>();
  flags::Command command = program.Add("explain", "Checks a topology file and prints its fused plan");
  given->topology.AddTo(command);
  command.Flag("--dot", "Prints a Graphviz graph", given->dot);
  command.OnRun([given] { return Explain(*given); });
}

}  // namespace drpc::command
