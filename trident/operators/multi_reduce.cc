#include "trident/functions/constant.h"
#include "trident/operators/operators.h"
#include "trident/text/message.h"

namespace trident {
namespace {

// Makes each row's fields into one list, so that streams of any fields can be merged.
class Pack final : public Kernel {
 public:
  Progress Process(const Chunk& in, Output& out) override {
    for (size_t row = 0; row < in.rows; ++row) {
      const std::span<ValueView> items = out.arena().AllocateItems(in.columns.size());
      for (size_t field = 0; field < items.size(); ++field) items[field] = in[field][row];
      out[0].Add(ValueView::List(items));
    }
    return Progress::kDone;
  }
};

}  // namespace

Flow AddMultiReduce(Graph& graph, std::span<const Flow> flows, std::span<const ReducedInput> inputs,
                    const Aggregator& reducer, Names out) {
  const BoundFunction pack{.types = {Type::kList}, .make = [](Lane& /*lane*/) { return std::make_unique<Pack>(); }};
  const Fields names = {"group", "stream", "row"};
  std::vector<Flow> packed;
  for (const ReducedInput& input : inputs) {
    if (input.keys.size() != inputs[0].keys.size()) {
      throw Error(Cat("the streams' keys ", Listed(inputs[0].keys), " and ", Listed(input.keys), " differ in number"));
    }
    const Flow& flow = flows[packed.size()];
    const NodeId group = graph.AddKernel("pack " + Listed(input.keys), flow.node, flow.Find(input.keys), pack);
    const NodeId stream = graph.AddKernel("name the stream", group, {}, Constants({packed.size()}, {Type::kInt}));
    const NodeId row = graph.AddKernel("pack " + Listed(input.in), stream, flow.Find(input.in), pack);
    packed.push_back({row, names, {graph.node(group).made[0], graph.node(stream).made[0], graph.node(row).made[0]}});
  }
  const Names keys = std::span(names).first(inputs[0].keys.empty() ? 0 : 1);
  return AddAggregate(graph, AddMerge(graph, packed, names), keys, {{names, reducer, {out.begin(), out.end()}}})
      .Only(out);
}

}  // namespace trident
