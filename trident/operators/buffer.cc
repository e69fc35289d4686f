#include "trident/operators/collect.h"
#include "trident/operators/operators.h"
#include "trident/operators/spill/sorted_runs.h"

namespace trident {
namespace {

class Hold final : public Sink, public Source {
 public:
  Hold(Run& run, std::span<const Type> in, bool spills) : run_(run), in_(in), rows_(run, in), slicers_(run) {
    if (spills) runs_ = SpillSorted(rows_, run, in, {});
  }

  void Consume(const Chunk& in, Lane& lane) override { rows_.Append(in, lane); }
  Work Finish(size_t round, Lane& /*lane*/) override { return round == 0 && rows_.spilled() ? rows_.Join() : Work(); }

  size_t CountMorsels() override { return rows_.spilled() ? runs_->CountMorsels() : rows_.CountPieces(); }
  bool HasMore() override { return rows_.spilled() && runs_->HasMore(); }
  Chunk Read(size_t morsel, Lane& lane) override {
    return rows_.spilled() ? runs_->Read(morsel, lane) : rows_.Piece(morsel, slicers_.Get(lane.index()));
  }

  void Reset() override {
    if (rows_.spilled()) runs_ = SpillSorted(rows_, run_, in_, {});
    rows_.Reset();
  }

 private:
  Run& run_;
  std::span<const Type> in_;
  Collector rows_;
  PerLane<Slicer> slicers_;
  std::unique_ptr<SortedRuns> runs_;
};

}  // namespace

Flow AddBuffer(Graph& graph, const Flow& flow) {
  Flow held = graph.AddBreaker({.label = "hold the rows", .inputs = {{flow.node, {}, flow.ids}}}, {},
                               [spills = MaySpill(graph)](Run& run, std::span<const Type> in) {
                                 return std::make_unique<Hold>(run, in, spills);
                               });
  held.names = flow.names;
  return held;
}

}  // namespace trident
