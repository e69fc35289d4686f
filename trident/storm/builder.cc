#include "trident/api/blueprint.h"
#include "trident/operators/operators.h"
#include "trident/storm/cluster.h"

namespace trident::storm {
namespace {

class BasicBolt final : public Bolt {
 public:
  explicit BasicBolt(std::function<void(const Tuple&, BasicCollector&)> execute) : execute_(std::move(execute)) {}

  void Execute(const Tuple& tuple, Collector& out) override {
    BasicCollector anchored(out, tuple);
    execute_(tuple, anchored);
    out.Ack(tuple);
  }

 private:
  std::function<void(const Tuple&, BasicCollector&)> execute_;
};

Declarer Subscribed(Component& bolt, Input input) {
  bolt.inputs.push_back(std::move(input));
  return Declarer(bolt);
}

void Check(const Options& options) {
  constexpr std::chrono::years kLongest(100);
  const auto check = [&](std::chrono::milliseconds time, int64_t least, const std::string& name) {
    if (time.count() >= least && time <= kLongest) return;
    throw Error("`" + name + "` is from " + std::to_string(least) + "ms to 100 years");
  };
  check(options.message_timeout, 1, "message_timeout");
  check(options.fail_delay, 0, "fail_delay");
  check(options.poll_every, 1, "poll_every");
  if (options.max_pending == 0) throw Error("`max_pending` is at least 1");
}

}  // namespace

Declarer Declarer::DeclareStream(std::string stream, Fields fields) const {
  component_.streams.emplace_back(std::move(stream), std::move(fields));
  return *this;
}

Declarer Declarer::TickEvery(std::chrono::milliseconds period) const {
  component_.tick = period;
  return *this;
}

Declarer Declarer::ShuffleGrouping(std::string from, std::string stream) const {
  return Subscribed(component_, {Grouping::kShuffle, std::move(from), std::move(stream)});
}

Declarer Declarer::FieldsGrouping(std::string from, Fields fields, std::string stream) const {
  return Subscribed(component_, {Grouping::kFields, std::move(from), std::move(stream), std::move(fields)});
}

Declarer Declarer::PartialKeyGrouping(std::string from, Fields fields, std::string stream) const {
  return Subscribed(component_, {Grouping::kPartialKey, std::move(from), std::move(stream), std::move(fields)});
}

Declarer Declarer::AllGrouping(std::string from, std::string stream) const {
  return Subscribed(component_, {Grouping::kAll, std::move(from), std::move(stream)});
}

Declarer Declarer::GlobalGrouping(std::string from, std::string stream) const {
  return Subscribed(component_, {Grouping::kGlobal, std::move(from), std::move(stream)});
}

Declarer Declarer::DirectGrouping(std::string from, std::string stream) const {
  return Subscribed(component_, {Grouping::kDirect, std::move(from), std::move(stream)});
}

Declarer Declarer::CustomGrouping(std::string from, Chooser choose, std::string stream) const {
  return Subscribed(component_, {Grouping::kCustom, std::move(from), std::move(stream), {}, std::move(choose)});
}

Declarer TopologyBuilder::SetBolt(std::string name, std::function<void(const Tuple&, BasicCollector&)> execute,
                                  Fields out, size_t tasks) {
  return SetBolt(std::move(name), BasicBolt(std::move(execute)), std::move(out), tasks);
}

Declarer TopologyBuilder::Add(std::string name, Fields out, size_t tasks, std::function<std::unique_ptr<Spout>()> spout,
                              std::function<std::unique_ptr<Bolt>()> bolt) {
  components_.push_back(
      std::make_shared<Component>(Component{std::move(name), tasks, std::move(spout), std::move(bolt)}));
  return Declarer(*components_.back()).DeclareStream(kDefaultStream, std::move(out));
}

Streams TopologyBuilder::AddTo(Topology& topology, std::string name, const Options& options) const {
  const auto exports = std::make_shared<Exports>();
  for (const auto& component : components_) exports->components.push_back(*component);
  const auto schema = [exports, options] {
    Check(options);
    return SchemaOf(Wire(exports->components));
  };
  const auto open = [exports, options](const SourceContext& context, const Schema& compiled) {
    return OpenCluster(*exports, options, context, compiled);
  };
  const SourceSpec source{.type = "spouts",
                          .description = "a spout",
                          .schema = schema,
                          .replays = Replays::kAtLeastOnce,
                          .rereads = false,
                          .open = open};
  return {topology.NewStream(std::move(name), source, {options.guarantee, options.on_error}), exports};
}

Stream Streams::Of(const std::string& component, const std::string& stream) const {
  exports_->streams.emplace(component, stream);
  const auto pick = [exports = exports_, component, stream](Graph& graph, std::span<const Flow> flows) {
    const std::vector<Route> routes = Wire(exports->components);
    const Route& route = routes[FindRoute(routes, component, stream)];
    const Flow rows = AddEach(graph, flows[0], "pick", Fields{"route"}, CompareTo("==", route.number), {});
    return Flow().With(rows.node, route.fields, std::span(rows.ids).subspan(1));
  };
  return Definition::Add({&all_, 1}, "tuples", pick);
}

}  // namespace trident::storm
