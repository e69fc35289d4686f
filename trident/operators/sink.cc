// Hands a stream's rows to a sink, in order.
#include "trident/operators/collect.h"
#include "trident/operators/operators.h"
#include "trident/text/message.h"

namespace trident {
namespace {

// A lane that is ahead of its turn holds its morsel, encoded if the sink can do that.
class Delivering final : public Sink {
 public:
  Delivering(Run& run, std::span<const Type> in, size_t sink) : run_(run), in_(in), sink_(sink), parts_(run) {}

  void Consume(const Chunk& in, Lane& lane) override {
    StreamSink* const sink = run_.stream_batch()->sinks[sink_];
    if (sink == nullptr) return;
    run_.stream_batch()->written += in.rows;
    Part& part = PartOf(lane);
    if (sink->Encode(in, part.bytes)) {
      if (part.bytes.capacity() > part.charged) part.Charge();
      if (lane.has_turn()) EndMorsel(lane);
    } else if (lane.has_turn()) {
      sink->Write(in);
    } else {
      part.rows.Append(in);
    }
  }

  void EndMorsel(Lane& lane) override {
    StreamSink* const sink = run_.stream_batch()->sinks[sink_];
    Part& part = PartOf(lane);
    if (!part.bytes.empty()) sink->WriteEncoded(part.bytes);
    ForEachSlice(run_, part.rows.view(), [&](const Chunk& rows, size_t /*first*/) { sink->Write(rows); });
    part.bytes.clear();
    part.rows.Clear();
  }

  Work Finish(size_t /*round*/, Lane& /*lane*/) override {
    if (StreamSink* const sink = run_.stream_batch()->sinks[sink_]) sink->Flush();
    return {};
  }

  void Reset() override {}

 private:
  struct Part {
    Part(std::span<const Type> types, Budget& charged_to) : budget(charged_to), rows(types, charged_to) {}
    ~Part() { budget.Refund(charged); }

    void Charge() {
      budget.Charge(bytes.capacity() - charged);
      charged = bytes.capacity();
    }

    Budget& budget;
    Rows rows;
    std::string bytes;
    size_t charged = 0;
  };

  Part& PartOf(const Lane& lane) { return parts_.Get(lane.index(), in_, run_.budget()); }

  Run& run_;
  std::span<const Type> in_;
  size_t sink_;
  PerLane<Part> parts_;
};

}  // namespace

Flow AddSink(Graph& graph, const Flow& flow, const SinkSpec& spec) {
  std::vector<PlannedSink>& sinks = graph.stream().sinks;
  Schema schema;
  for (size_t field = 0; field < flow.ids.size(); ++field)
    schema.push_back({flow.names[field], graph.TypeOf(flow.ids[field])});
  if (spec.check) spec.check(schema);
  const auto twins = std::ranges::count_if(
      sinks, [&](const PlannedSink& other) { return other.spec.description == spec.description; });
  if (twins != 0 && spec.delivery == Delivery::kResumable) {
    throw Error(Cat("an earlier step writes to ", spec.description, " too; merge the two streams first"));
  }
  const size_t slot = graph.AddOperator([sink = sinks.size()](Run& run, std::span<const Type> in) {
    return std::make_unique<Delivering>(run, in, sink);
  });
  sinks.push_back({spec, std::move(schema), spec.description + (twins == 0 ? "" : Cat(" #", twins + 1))});
  graph.Add({.role = Role::kSink,
             .label = Cat("write ", Listed(flow.names), " to ", spec.description),
             .inputs = {{flow.node, flow.ids}},
             .slot = slot,
             .in_order = true});
  return flow;
}

}  // namespace trident
