#include "trident/operators/operators.h"
#include "trident/operators/state_write.h"
#include "trident/text/message.h"

namespace trident {
namespace {

class Clear final : public StateWrite {
 public:
  using StateWrite::StateWrite;

 private:
  void Write(Lane& /*lane*/) override { run_.transaction().Clear(target_.state); }
  Chunk Results() override { return rows(); }
};

}  // namespace

Flow AddStateClear(Graph& graph, const Flow& flow, const std::string& state) {
  const WriteTarget target = PlanWrite(graph, state, std::nullopt);
  Flow after = graph.AddBreaker(
      {.label = "clear " + Quote(state), .inputs = {{flow.node, {}, flow.ids}}}, {},
      [target](Run& run, std::span<const Type> in) { return std::make_unique<Clear>(run, in, target); });
  after.names = flow.names;
  return after;
}

}  // namespace trident
