// Describes functions, streams and states. Nothing is checked until Compile, whose errors name the step.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "trident/builtins.h"
#include "trident/engine.h"
#include "trident/plan.h"
#include "trident/services.h"
#include "trident/source.h"
#include "trident/streams.h"
#include "trident/window.h"

namespace trident {

using Fields = std::vector<std::string>;

enum class Order : uint8_t { kAscending, kDescending };
enum class JoinType : uint8_t { kInner, kLeft, kRight, kFull };

struct JoinOptions {
  JoinType type = JoinType::kInner;
  // The other stream's keys, if they have other names.
  Fields other_keys;
  // Renames all fields by position: the keys, this stream's other fields, the other stream's other fields.
  Fields out;
};

struct CallOptions {
  // Reads the reply as JSON, and gives each `out` field the member of its name.
  bool parse_json = false;
  std::optional<std::chrono::nanoseconds> timeout;
  // Stands in for a call that fails.
  std::optional<Value> fallback;
};

struct Aggregation {
  Fields in;
  Aggregator aggregator;
  Fields out;
};

// Names a state of a topology.
struct State {
  std::string name;
};

struct StateOptions {
  // Lasts only as long as the process, even if the store is durable.
  bool memory = false;
  // An entry is gone this long after it was last written.
  std::optional<std::chrono::milliseconds> ttl;
  // Keeps it there, for all servers, rather than in this one.
  std::shared_ptr<const SharedStore> shared;
};

// A state that the user keeps. `look_up` gets a chunk's keys at once, on any thread, and returns a row of values for
// each; an empty row is a miss, which gives nulls. It may have the hooks of function.h.
struct StaticState {
  using LookUp = std::function<std::vector<Row>(std::span<const Tuple> keys)>;

  template <std::convertible_to<LookUp> F>
  explicit StaticState(F look_up)
      : bind([look_up = std::move(look_up)](const Binding& binding) -> LookUp {
          return [instance = binding.Instantiate(look_up)](std::span<const Tuple> keys) { return (*instance)(keys); };
        }) {}

  std::function<LookUp(const Binding&)> bind;
};

struct Definition;
class GroupedStream;
class WindowedStream;

// The rows at one point of a topology. Each method adds a step and returns the stream after it; going on twice from
// one stream forks it. An `out` name that is already taken replaces the old field.
class Stream {
 public:
  Stream(std::shared_ptr<Definition> definition, size_t step) : definition_(std::move(definition)), step_(step) {}

  // Each keeps the old fields; Map and FlatMap, which are the same, drop them.
  Stream Each(Fields in, Function function, Fields out) const;
  Stream Map(Fields in, Function function, Fields out) const;
  Stream FlatMap(Fields in, Function function, Fields out) const;
  Stream Filter(Fields in, Predicate predicate) const;
  Stream Project(Fields fields) const;
  // Logs the rows, or shows each to `see`.
  Stream Peek(std::string label) const;
  Stream Peek(std::function<void(Tuple)> see) const;
  Stream Call(std::string function, Fields in, Fields out, CallOptions options = {}) const;

  GroupedStream GroupBy(Fields keys) const;
  Stream Aggregate(Aggregator aggregator, Fields out) const;
  Stream Aggregate(Fields in, Aggregator aggregator, Fields out) const;
  // Runs several at once. Where they emit several rows the result is their cross product, the last varying fastest.
  Stream ChainedAggregate(std::vector<Aggregation> aggregations) const;
  // A batch is one partition, so this is Aggregate.
  Stream PartitionAggregate(Fields in, Aggregator aggregator, Fields out) const;
  Stream Distinct(Fields fields) const;

  // The later row wins a tie. MinBy and MaxBy skip nulls.
  Stream MinBy(std::string field) const;
  Stream MaxBy(std::string field) const;
  Stream Min(Fields in, Comparator less) const;
  Stream Max(Fields in, Comparator less) const;
  // These are stable, and put nulls last. Without `by`, FirstN goes by arrival.
  Stream FirstN(size_t n, Fields by = {}, Order order = Order::kAscending) const;
  Stream FirstN(size_t n, Fields in, Comparator less) const;
  Stream Sort(Fields by, Order order = Order::kAscending) const;
  Stream Sort(Fields in, Comparator less) const;

  // The other streams belong to the same function. Fields are matched by position.
  Stream Merge(const std::vector<Stream>& others, Fields out = {}) const;
  // Holds `other` in memory, so make that the smaller.
  Stream Join(const Stream& other, Fields keys, JoinOptions options = {}) const;

  Stream StateQuery(State state, Fields in, Fields out) const;
  Stream StateQuery(StaticState state, Fields in, Fields out) const;
  Stream StateScan(State state, Fields out) const;
  Stream PersistentAggregate(State state, Fields in, Aggregator aggregator, Fields out) const;
  // `update` takes the `in` fields and then the key's value, and returns the new value (null deletes) and then `out`.
  Stream StateUpdate(State state, Fields key, Fields in, Function update, Fields out = {}) const;
  // Stores each row's other fields under `keys`, by default the first field. The later row wins.
  Stream StatePut(State state, std::optional<Fields> keys = {}) const;
  Stream StateClear(State state) const;

  // For streams and jobs. Read starts a branch from a finite source, all of which it reads for each batch.
  WindowedStream Window(WindowOptions options, std::vector<Aggregation> aggregations) const;
  Stream Sink(SinkSpec sink) const;
  Stream Read(SourceSpec source) const;

  // A reusable part of a topology is a function from a Stream.
  template <typename Assembly>
  auto Apply(Assembly assembly) const {
    return assembly(*this);
  }

  // Trident's routing. The engine divides the work by itself, so these change nothing.
  Stream Shuffle() const { return *this; }
  Stream LocalOrShuffle() const { return *this; }
  Stream PartitionBy(Fields fields) const;
  Stream Global() const { return *this; }
  Stream BatchGlobal() const { return *this; }
  Stream Broadcast() const { return *this; }
  Stream IdentityPartition() const { return *this; }
  Stream ParallelismHint(size_t /*tasks*/) const { return *this; }

  // A function's reply: rows as JSON arrays, one field of the only row, the only row as a JSON object, or all rows as
  // objects. Without any, the function's last step replies with its rows.
  void ReplyRows() const;
  void ReplyText(std::string field) const;
  void ReplyObject() const;
  void ReplyObjects() const;

  // Names an output of a batch plan.
  void Output(std::string name) const;

 private:
  friend struct Definition;

  std::shared_ptr<Definition> definition_;
  size_t step_;
};

// A row for each window that closes: the group's fields, `window_start`, `window_end`, and every `out`.
class WindowedStream : public Stream {
 public:
  WindowedStream(const Stream& windows, std::function<Stream()> late) : Stream(windows), late_(std::move(late)) {}

  // The rows that came after all their windows had closed.
  Stream Late() const { return late_(); }

 private:
  std::function<Stream()> late_;
};

class GroupedStream {
 public:
  GroupedStream(Stream stream, Fields keys) : stream_(std::move(stream)), keys_(std::move(keys)) {}

  GroupedStream Each(Fields in, Function function, Fields out) const;
  GroupedStream Filter(Fields in, Predicate predicate) const;

  // These give the group's fields and then `out`, with no row for no input.
  Stream Aggregate(Aggregator aggregator, Fields out) const;
  Stream Aggregate(Fields in, Aggregator aggregator, Fields out) const;
  Stream ChainedAggregate(std::vector<Aggregation> aggregations) const;
  GroupedStream PartitionAggregate(Fields in, Aggregator aggregator, Fields out) const;
  Stream PersistentAggregate(State state, Fields in, Aggregator aggregator, Fields out) const;

  WindowedStream Window(WindowOptions options, std::vector<Aggregation> aggregations) const;

  // As in Trident, a query ends the grouping.
  template <typename AnyState>
  Stream StateQuery(AnyState state, Fields in, Fields out) const {
    return stream_.StateQuery(std::move(state), std::move(in), std::move(out));
  }

  const Stream& ToStream() const { return stream_; }
  const Fields& keys() const { return keys_; }

 private:
  Stream stream_;
  Fields keys_;
};

struct MultiReduceInput {
  MultiReduceInput(Stream stream, Fields fields) : rows(std::move(stream), {}), in(std::move(fields)) {}
  MultiReduceInput(GroupedStream stream, Fields fields) : rows(std::move(stream)), in(std::move(fields)) {}

  GroupedStream rows;
  Fields in;
};

// Runs `reducer` over the streams: once, or for each key if they are grouped. Gives only `out`. Each stream's rows
// arrive in their order; how the streams interleave is unspecified.
Stream MultiReduce(const std::vector<MultiReduceInput>& inputs, MultiReducer reducer, Fields out);

// A plan from named tables to named tables, run by Plan::RunBatch.
class Batch {
 public:
  explicit Batch(std::shared_ptr<Definition> definition) : definition_(std::move(definition)) {}

  Stream Input(std::string name, Schema schema) const;

 private:
  std::shared_ptr<Definition> definition_;
};

// Copies describe the same topology. Not safe to change from several threads.
class Topology {
 public:
  Topology();

  // A function, whose stream starts as one row with the field `args`.
  Stream NewDrpcStream(std::string name);
  // Rows from a source, in batches that each commit with its position.
  Stream NewStream(std::string name, SourceSpec source, StreamOptions options = {});
  Stream NewFixedStream(std::string name, Fields fields, std::vector<std::vector<Row>> batches);
  // A stream that ends, and that only runs when it is asked to: see CompiledTopology::NewRunner.
  Stream NewJobStep(std::string name, SourceSpec source, StreamOptions options = {});
  Batch NewBatch(std::string name);

  // A state of the store that the compiled topology is opened with.
  State NewState(std::string name, StateOptions options = {});
  // Makes `state` a look-up table of each compiled topology's own. Opening runs this stream, whose steps fill it.
  Stream NewTable(const State& state, SourceSpec source);

  // `make()` or `make(Services&)` returns a smart pointer to the one T that steps get from Services.
  template <typename T, typename Make>
  void Provide(Make make) {
    AddService(typeid(T), [make = std::move(make)](Services& services) {
      if constexpr (std::invocable<const Make&, Services&>) {
        return std::shared_ptr<T>(make(services));
      } else {
        return std::shared_ptr<T>(make());
      }
    });
  }

  // For readers of other notations. Errors in what is added from now on start with `place`, such as "words.yaml:12",
  // and give the step that number. `redact` rewrites the cause in each error of Compile.
  void SetOrigin(std::string place, size_t step_number = 0);
  void SetRedaction(std::function<std::string(std::string_view)> redact);

  // Checks and fuses every plan, and runs the Prepare hooks. Each result has its own states and services.
  absl::StatusOr<std::shared_ptr<CompiledTopology>> Compile(Engine& engine = Engine::Default()) const;

 private:
  friend struct Blueprint;

  void AddService(std::type_index type, Services::Factory factory);

  std::shared_ptr<struct Blueprint> blueprint_;
};

}  // namespace trident
