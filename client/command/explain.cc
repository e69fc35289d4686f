// drpc explain
#include <memory>

#include "client/command/commands.h"
#include "client/command/output.h"
#include "client/command/topology_flags.h"
#include "trident/jobs.h"

namespace drpc::command {
namespace {

struct ExplainFlags {
  TopologyFlags topology;
  bool dot = false;
};

Exit Explain(const ExplainFlags& given) {
  const auto file = given.topology.Read();
  if (!file.ok()) return BadFile(file.status());
  const auto topology = file->topology.Compile();
  if (!topology.ok()) return BadFile(topology.status());
  const auto jobs = trident::CheckJobs(file->topology);
  if (!jobs.ok()) return BadFile(jobs.status());
  std::string text = given.dot ? (*topology)->ExplainDot() : (*topology)->Explain();
  for (const trident::CheckedJob& job : *jobs) {
    if (given.dot) {
      text.insert(text.rfind('}'), job.dot);
    } else {
      text += (text.empty() ? "" : "\n") + job.plan;
    }
  }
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
