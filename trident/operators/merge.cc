#include "trident/operators/operators.h"
#include "trident/text/message.h"

namespace trident {
namespace {

// Turns a column of ints or doubles into tagged values.
class Tag final : public Kernel {
 public:
  Progress Process(const Chunk& in, Output& out) override {
    ValueView* tagged = out[0].Extend<ValueView>(in.rows);
    in[0].Visit([&](auto values) {
      for (size_t row = 0; row < in.rows; ++row) tagged[row] = values[row];
    });
    return Progress::kDone;
  }
};

}  // namespace

Flow AddMerge(Graph& graph, std::span<const Flow> flows, Names out) {
  const Flow& first = flows[0];
  if (out.empty()) out = first.names;
  if (out.size() != first.ids.size()) {
    throw Error(Cat("`out` is ", Listed(out), ", but the streams have ", Counted(first.ids.size(), "field")));
  }
  std::vector<Type> types = graph.TypesOf(first.ids);
  for (const Flow& flow : flows) {
    if (flow.ids.size() != types.size()) {
      throw Error(
          Cat("the streams differ in their number of fields: ", Listed(first.names), " and ", Listed(flow.names)));
    }
    for (size_t field = 0; field < types.size(); ++field) {
      if (graph.TypeOf(flow.ids[field]) != types[field]) types[field] = Type::kAny;
    }
  }
  Node merge{.role = Role::kMerge, .label = "merge", .passed = graph.NewColumns(types)};
  for (Flow flow : flows) {
    for (size_t field = 0; field < types.size(); ++field) {
      if (types[field] != Type::kAny || !Column{graph.TypeOf(flow.ids[field])}.is_numbers()) continue;
      flow.node = graph.AddKernel(Cat("tag [", flow.names[field], "]"), flow.node, {flow.ids[field]},
                                  {.types = {Type::kAny}, .make = [](Lane&) { return std::make_unique<Tag>(); }});
      flow.ids[field] = graph.node(flow.node).made[0];
    }
    merge.inputs.push_back({flow.node, {}, flow.ids});
  }
  const NodeId node = graph.Add(std::move(merge));
  return Flow().With(node, out, graph.node(node).passed);
}

}  // namespace trident
