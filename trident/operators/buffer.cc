#include "trident/operators/collect.h"
#include "trident/operators/operators.h"

namespace trident {
namespace {

class Hold final : public Sink, public ChunkSource {
 public:
  Hold(Run& run, std::span<const Type> in) : ChunkSource(run), rows_(run, in) {}

  void Consume(const Chunk& in, Lane& lane) override { rows_.Append(in, lane); }
  Work Finish(size_t round, Lane& /*lane*/) override { return round == 0 ? rows_.Join() : Work(); }
  void Reset() override { rows_.Reset(); }

 private:
  Chunk Results() override { return rows_.all(); }

  Collector rows_;
};

}  // namespace

Flow AddBuffer(Graph& graph, const Flow& flow) {
  Flow held = graph.AddBreaker({.label = "hold the rows", .inputs = {{flow.node, {}, flow.ids}}}, {},
                               [](Run& run, std::span<const Type> in) { return std::make_unique<Hold>(run, in); });
  held.names = flow.names;
  return held;
}

}  // namespace trident
