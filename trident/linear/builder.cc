#include "trident/error.h"
#include "trident/linear.h"

namespace trident {
namespace {

// A step that stops the topology from compiling.
void Refuse(const Stream& stream, const std::string& why) {
  const Function refusal({"bolt", false, [why](const Binding& /*binding*/) -> BoundFunction { throw Error(why); }});
  stream.Map({}, refusal, {"result"}).ReplyText("result");
}

}  // namespace

LinearDrpcTopologyBuilder::Declarer& LinearDrpcTopologyBuilder::Declarer::FieldsGrouping(Fields fields) {
  grouping_ = std::move(fields);
  return *this;
}

Topology LinearDrpcTopologyBuilder::CreateTopology() const {
  Topology topology;
  AddTo(topology);
  return topology;
}

void LinearDrpcTopologyBuilder::AddTo(Topology& topology) const {
  Stream stream = topology.NewDrpcStream(function_);
  Fields fields = {"args"};
  size_t number = 0;
  for (const Declarer& declared : bolts_) {
    topology.SetOrigin("", ++number);
    if (!declared.grouping_.empty()) stream = stream.PartitionBy(declared.grouping_);
    const auto* basic = std::get_if<Function>(&declared.bolt_);
    stream = basic != nullptr ? stream.FlatMap(fields, *basic, declared.out_)
                              : stream.Aggregate(fields, std::get<Aggregator>(declared.bolt_), declared.out_);
    fields = declared.out_;
  }
  if (bolts_.empty()) {
    Refuse(stream, "a linear topology needs a bolt");
  } else if (fields.size() != 1) {
    Refuse(stream, "the last bolt must have one field, the result, and no request id");
  } else {
    stream.ReplyText(fields.front());
  }
  topology.SetOrigin("");
}

}  // namespace trident
