// Each function adds one kind of step to a graph and returns the stream after it. All throw Error if the step does not
// fit its input.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "trident/plan/graph.h"
#include "trident/topology.h"

namespace trident {

// input.cc
Flow AddSource(Graph& graph, std::string label, const Schema& schema, OperatorFactory make);
Flow AddArgs(Graph& graph);
Flow AddInput(Graph& graph, const std::string& name, const Schema& schema);

// source.cc, sink.cc
Flow AddStreamSource(Graph& graph, const SourceSpec& spec);
Flow AddRead(Graph& graph, const SourceSpec& spec);
Flow AddSink(Graph& graph, const Flow& flow, const SinkSpec& spec);

// each.cc. `verb` is what explanations call the step.
Flow AddEach(Graph& graph, const Flow& flow, std::string_view verb, Names in, const Recipe<BoundFunction>& function,
             Names out);

// aggregate.cc. With `save`, the one aggregator gives what it can go on from in place of its result.
struct BoundAggregation {
  std::string name;
  ColumnIds in;
  BoundAggregator aggregator;
};
Flow AddAggregate(Graph& graph, const Flow& flow, Names keys, const std::vector<Aggregation>& aggregations);
Flow AddGrouping(Graph& graph, const Flow& keys, std::vector<BoundAggregation> aggregations, bool save = false);

// sort.cc
struct SortOptions {
  Fields by;
  Order order = Order::kAscending;
  // If set, it orders the `by` fields.
  Comparator less;
  std::optional<size_t> limit;
  bool later_first = false;
};
Flow AddSort(Graph& graph, const Flow& flow, std::string_view verb, const SortOptions& options);

// merge.cc, buffer.cc, join.cc, multi_reduce.cc
Flow AddMerge(Graph& graph, std::span<const Flow> flows, Names out);
Flow AddBuffer(Graph& graph, const Flow& flow);
Flow AddJoin(Graph& graph, Flow left, const Flow& right, Names keys, const JoinOptions& options);
struct ReducedInput {
  Fields keys;
  Fields in;
};
Flow AddMultiReduce(Graph& graph, std::span<const Flow> flows, std::span<const ReducedInput> inputs,
                    const Aggregator& reducer, Names out);

// call.cc, peek.cc, static_state.cc
Function CallFunction(const std::string& function, const CallOptions& options);
Function PeekFunction(const std::string& label);
Function PeekFunction(const std::function<void(Tuple)>& see);
Function LookUpFunction(const StaticState& state);

// state_read.cc
Flow AddStateQuery(Graph& graph, const Flow& flow, const std::string& state, Names in, Names out);
Flow AddStateScan(Graph& graph, const Flow& flow, const std::string& state, Names out);

// persistent_aggregate.cc, state_update.cc, state_put.cc, state_clear.cc
Flow AddPersistentAggregate(Graph& graph, const Flow& flow, const std::string& state, Names keys,
                            const Aggregation& aggregation);
Flow AddStateUpdate(Graph& graph, const Flow& flow, const std::string& state, Names key, Names in,
                    const Function& update, Names out);
Flow AddStatePut(Graph& graph, const Flow& flow, const std::string& state, const std::optional<Fields>& keys);
Flow AddStateClear(Graph& graph, const Flow& flow, const std::string& state);

// windows/window.cc. The late rows are those of the window that was added with the same `options` object.
Flow AddWindow(Graph& graph, const Flow& flow, Names keys, const WindowOptions& options,
               const std::vector<Aggregation>& aggregations);
Flow AddLateRows(Graph& graph, const Flow& flow, const WindowOptions& options);

// reply.cc
enum class ReplyForm : uint8_t { kRows, kText, kObject, kObjects };
void AddReply(Graph& graph, const Flow& flow, ReplyForm form);
void AddOutput(Graph& graph, const Flow& flow, const std::string& name);

}  // namespace trident
