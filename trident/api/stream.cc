#include "trident/api/blueprint.h"
#include "trident/operators/operators.h"
#include "trident/text/message.h"
#include "trident/topology.h"

// Arguments are taken by value because every step keeps them.
// NOLINTBEGIN(performance-unnecessary-value-param)
namespace trident {
namespace {

template <typename Build>
Stream Then(const Stream& stream, std::string kind, Build build) {
  return Definition::Add(
      {&stream, 1}, std::move(kind),
      [build = std::move(build)](Graph& graph, std::span<const Flow> flows) { return build(graph, flows[0]); });
}

Stream Sorted(const Stream& stream, const std::string& kind, const std::string& verb, SortOptions options) {
  return Then(stream, kind, [=](Graph& graph, const Flow& flow) { return AddSort(graph, flow, verb, options); });
}

Stream Extreme(const Stream& stream, const std::string& kind, Fields by, Order order, Comparator less) {
  return Then(stream, kind, [=](Graph& graph, const Flow& flow) {
    const Flow candidates = less ? flow : AddEach(graph, flow, "filter", by, NotNull(), {});
    return AddSort(graph, candidates, kind, {by, order, less, 1, true});
  });
}

void Replied(const Stream& stream, ReplyForm form, std::optional<Fields> only = {}) {
  Then(stream, "reply", [=](Graph& graph, const Flow& flow) {
    AddReply(graph, only ? flow.Only(*only) : flow, form);
    return flow;
  });
}

}  // namespace

Stream Stream::Each(Fields in, Function function, Fields out) const {
  return Then(*this, "each",
              [=](Graph& graph, const Flow& flow) { return AddEach(graph, flow, "each", in, function, out); });
}

Stream Stream::Map(Fields in, Function function, Fields out) const {
  return Then(*this, "map",
              [=](Graph& graph, const Flow& flow) { return AddEach(graph, flow, "map", in, function, out).Only(out); });
}

Stream Stream::FlatMap(Fields in, Function function, Fields out) const {
  return Map(std::move(in), std::move(function), std::move(out));
}

Stream Stream::Filter(Fields in, Predicate predicate) const {
  return Then(*this, "filter", [=](Graph& graph, const Flow& flow) {
    Flow kept = AddEach(graph, flow, "filter", in, predicate, {});
    if (graph.is_stream()) graph.CountDrops(kept.node);
    return kept;
  });
}

Stream Stream::Project(Fields fields) const {
  return Then(*this, "project", [=](Graph& /*graph*/, const Flow& flow) { return flow.Only(fields); });
}

Stream Stream::Peek(std::string label) const {
  return Then(*this, "peek", [=](Graph& graph, const Flow& flow) {
    return AddEach(graph, flow, "peek", flow.names, PeekFunction(label), {});
  });
}

Stream Stream::Peek(std::function<void(Tuple)> see) const {
  return Then(*this, "peek", [=](Graph& graph, const Flow& flow) {
    return AddEach(graph, flow, "peek", flow.names, PeekFunction(see), {});
  });
}

Stream Stream::Call(std::string function, Fields in, Fields out, CallOptions options) const {
  return Then(*this, "call", [=](Graph& graph, const Flow& flow) {
    graph.traits().calls = true;
    return AddEach(graph, flow, "call", in, CallFunction(function, options), out);
  });
}

GroupedStream Stream::GroupBy(Fields keys) const {
  const auto check = [=](Graph& /*graph*/, const Flow& flow) {
    flow.Only(keys);
    return flow;
  };
  return {Then(*this, "group_by", check), keys};
}

Stream Stream::PartitionBy(Fields fields) const { return GroupBy(std::move(fields)).ToStream(); }

Stream Stream::Aggregate(Aggregator aggregator, Fields out) const {
  return Aggregate({}, std::move(aggregator), std::move(out));
}

Stream Stream::Aggregate(Fields in, Aggregator aggregator, Fields out) const {
  return ChainedAggregate({{std::move(in), std::move(aggregator), std::move(out)}});
}

Stream Stream::ChainedAggregate(std::vector<Aggregation> aggregations) const {
  return GroupedStream(*this, {}).ChainedAggregate(std::move(aggregations));
}

Stream Stream::PartitionAggregate(Fields in, Aggregator aggregator, Fields out) const {
  return Aggregate(std::move(in), std::move(aggregator), std::move(out));
}

Stream Stream::Distinct(Fields fields) const {
  return Then(*this, "distinct", [=](Graph& graph, const Flow& flow) { return AddAggregate(graph, flow, fields, {}); });
}

Stream Stream::MinBy(std::string field) const {
  return Extreme(*this, "min_by", {std::move(field)}, Order::kAscending, nullptr);
}

Stream Stream::MaxBy(std::string field) const {
  return Extreme(*this, "max_by", {std::move(field)}, Order::kDescending, nullptr);
}

Stream Stream::Min(Fields in, Comparator less) const {
  return Extreme(*this, "min", std::move(in), Order::kAscending, std::move(less));
}

Stream Stream::Max(Fields in, Comparator less) const {
  return Extreme(*this, "max", std::move(in), Order::kAscending,
                 [less = std::move(less)](Tuple a, Tuple b) { return less(b, a); });
}

Stream Stream::FirstN(size_t n, Fields by, Order order) const {
  return Sorted(*this, "first_n", Cat("first ", n, by.empty() ? "" : " by"), {by, order, nullptr, n});
}

Stream Stream::FirstN(size_t n, Fields in, Comparator less) const {
  return Sorted(*this, "first_n", Cat("first ", n, " by"), {.by = std::move(in), .less = std::move(less), .limit = n});
}

Stream Stream::Sort(Fields by, Order order) const { return Sorted(*this, "sort", "sort by", {std::move(by), order}); }

Stream Stream::Sort(Fields in, Comparator less) const {
  return Sorted(*this, "sort", "sort by", {.by = std::move(in), .less = std::move(less)});
}

Stream Stream::Merge(const std::vector<Stream>& others, Fields out) const {
  return Definition::Add(Concat(std::vector{*this}, others), "merge",
                         [=](Graph& graph, std::span<const Flow> flows) { return AddMerge(graph, flows, out); });
}

Stream Stream::Join(const Stream& other, Fields keys, JoinOptions options) const {
  return Definition::Add(std::array{*this, other}, "join", [=](Graph& graph, std::span<const Flow> flows) {
    return AddJoin(graph, flows[0], flows[1], keys, options);
  });
}

Stream Stream::StateQuery(State state, Fields in, Fields out) const {
  return Then(*this, "state_query",
              [=](Graph& graph, const Flow& flow) { return AddStateQuery(graph, flow, state.name, in, out); });
}

Stream Stream::StateQuery(StaticState state, Fields in, Fields out) const {
  return Then(*this, "state_query", [=](Graph& graph, const Flow& flow) {
    return AddEach(graph, flow, "query", in, LookUpFunction(state), out);
  });
}

Stream Stream::StateScan(State state, Fields out) const {
  return Then(*this, "state_scan",
              [=](Graph& graph, const Flow& flow) { return AddStateScan(graph, flow, state.name, out); });
}

Stream Stream::PersistentAggregate(State state, Fields in, Aggregator aggregator, Fields out) const {
  return GroupedStream(*this, {}).PersistentAggregate(std::move(state), std::move(in), std::move(aggregator),
                                                      std::move(out));
}

Stream Stream::StateUpdate(State state, Fields key, Fields in, Function update, Fields out) const {
  return Then(*this, "state_update", [=](Graph& graph, const Flow& flow) {
    return AddStateUpdate(graph, flow, state.name, key, in, update, out);
  });
}

Stream Stream::StatePut(State state, std::optional<Fields> keys) const {
  return Then(*this, "sink",
              [=](Graph& graph, const Flow& flow) { return AddStatePut(graph, flow, state.name, keys); });
}

Stream Stream::StateClear(State state) const {
  return Then(*this, "state_clear",
              [=](Graph& graph, const Flow& flow) { return AddStateClear(graph, flow, state.name); });
}

WindowedStream Stream::Window(WindowOptions options, std::vector<Aggregation> aggregations) const {
  return GroupedStream(*this, {}).Window(std::move(options), std::move(aggregations));
}

Stream Stream::Sink(SinkSpec sink) const {
  return Then(*this, "sink", [=](Graph& graph, const Flow& flow) { return AddSink(graph, flow, sink); });
}

Stream Stream::Read(SourceSpec source) const {
  return Then(*this, "read", [=](Graph& graph, const Flow& /*flow*/) { return AddRead(graph, source); });
}

void Stream::ReplyRows() const { Replied(*this, ReplyForm::kRows); }
void Stream::ReplyText(std::string field) const { Replied(*this, ReplyForm::kText, Fields{std::move(field)}); }
void Stream::ReplyObject() const { Replied(*this, ReplyForm::kObject); }
void Stream::ReplyObjects() const { Replied(*this, ReplyForm::kObjects); }

void Stream::Output(std::string name) const {
  Then(*this, "output", [=](Graph& graph, const Flow& flow) {
    AddOutput(graph, flow, name);
    return flow;
  });
}

GroupedStream GroupedStream::Each(Fields in, Function function, Fields out) const {
  return {stream_.Each(std::move(in), std::move(function), std::move(out)), keys_};
}

GroupedStream GroupedStream::Filter(Fields in, Predicate predicate) const {
  return {stream_.Filter(std::move(in), std::move(predicate)), keys_};
}

Stream GroupedStream::Aggregate(Aggregator aggregator, Fields out) const {
  return Aggregate({}, std::move(aggregator), std::move(out));
}

Stream GroupedStream::Aggregate(Fields in, Aggregator aggregator, Fields out) const {
  return ChainedAggregate({{std::move(in), std::move(aggregator), std::move(out)}});
}

Stream GroupedStream::ChainedAggregate(std::vector<Aggregation> aggregations) const {
  return Then(stream_, "aggregate", [=, keys = keys_](Graph& graph, const Flow& flow) {
    return AddAggregate(graph, flow, keys, aggregations);
  });
}

GroupedStream GroupedStream::PartitionAggregate(Fields in, Aggregator aggregator, Fields out) const {
  return {Aggregate(std::move(in), std::move(aggregator), std::move(out)), keys_};
}

Stream GroupedStream::PersistentAggregate(State state, Fields in, Aggregator aggregator, Fields out) const {
  return Then(stream_, "persistent_aggregate", [=, keys = keys_](Graph& graph, const Flow& flow) {
    return AddPersistentAggregate(graph, flow, state.name, keys, {in, aggregator, out});
  });
}

WindowedStream GroupedStream::Window(WindowOptions options, std::vector<Aggregation> aggregations) const {
  const auto shared = std::make_shared<const WindowOptions>(std::move(options));
  const Stream windows = Then(stream_, "window", [=, keys = keys_](Graph& graph, const Flow& flow) {
    return AddWindow(graph, flow, keys, *shared, aggregations);
  });
  return {windows, [rows = stream_, shared] {
            return Then(rows, "window",
                        [=](Graph& graph, const Flow& flow) { return AddLateRows(graph, flow, *shared); });
          }};
}

Stream MultiReduce(const std::vector<MultiReduceInput>& inputs, MultiReducer reducer, Fields out) {
  if (inputs.empty()) throw Error("MultiReduce needs at least one stream");
  std::vector<Stream> streams;
  std::vector<ReducedInput> reduced;
  for (const MultiReduceInput& input : inputs) {
    streams.push_back(input.rows.ToStream());
    reduced.push_back({input.rows.keys(), input.in});
  }
  return Definition::Add(streams, "multi_reduce", [=](Graph& graph, std::span<const Flow> flows) {
    return AddMultiReduce(graph, flows, reduced, reducer.aggregator, out);
  });
}

}  // namespace trident
// NOLINTEND(performance-unnecessary-value-param)
