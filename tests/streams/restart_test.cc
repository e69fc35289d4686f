// Replays the cases of states with a new process for each call, so that each reads what the last left on disk.
#include "tests/streams/rig.h"
#include "tests/trident/stated_answers.h"

namespace trident::testing {
namespace {

TEST(Restarts, ChangeNoStatedAnswer) {
  const std::string cases = ReadSource("tests/trident/cases/states.yaml");
  const Topology topology = Yaml(cases);
  for (const Variant& variant : Variants()) {
    SCOPED_TRACE(variant.name);
    Machine machine{.engine = variant.engine};
    std::optional<Process> process;
    const auto restart = [&]() -> const CompiledTopology& {
      EXPECT_EQ(process.emplace(machine, topology).compiled->Load(), absl::OkStatus());
      return *process->compiled;
    };
    EXPECT_GT(CheckStatedAnswers(cases, restart), 0);
  }
}

}  // namespace
}  // namespace trident::testing
