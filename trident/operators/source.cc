// The rows of a stream's batch, and those of a `read` step.
#include <algorithm>
#include <map>
#include <mutex>

#include "trident/execution/run.h"
#include "trident/execution/run_pool.h"
#include "trident/operators/operators.h"
#include "trident/streams/bad_rows.h"
#include "trident/text/message.h"

namespace trident {
namespace {

class BatchRows : public Source {
 public:
  BatchRows(Run& run, NodeId node) : run_(run), step_(run.program().steps[node]), outputs_(run) {}

  size_t CountMorsels() final {
    JudgeBadRows();
    SourceBatch* rows = Rows();
    morsels_ = rows == nullptr ? 0 : rows->NextMorsels();
    return morsels_;
  }

  bool HasMore() final { return morsels_ != 0; }

  Chunk Read(size_t morsel, Lane& lane) final {
    std::unique_ptr<Output>& out = outputs_.Get(lane.index());
    if (out == nullptr) out = run_.NewOutput(step_.made_types);
    out->Clear();
    std::vector<BadRow> bad;
    const Chunk rows = Rows()->Read({morsel, *out, step_.wanted, bad});
    if (counted_) run_.stream_batch()->read += rows.rows + bad.size();
    if (!bad.empty()) {
      const std::lock_guard lock(mutex_);
      bad_[morsel] = std::move(bad);
    }
    return {rows.columns, rows.rows, false};
  }

  void Reset() override {}

 protected:
  virtual SourceBatch* Rows() { return run_.stream_batch()->rows; }

  Run& run_;
  bool counted_ = true;

 private:
  // Between waves, so that the row which is named is the first, whichever thread met it.
  void JudgeBadRows() {
    StreamBatch& batch = *run_.stream_batch();
    for (auto& [morsel, rows] : std::exchange(bad_, {})) {
      for (BadRow& row : rows) {
        if (!counted_ || batch.bad.size() >= batch.may_skip)
          throw Error(FailureOf(row, counted_ ? batch.skip_limit : std::nullopt));
        batch.bad.push_back(std::move(row));
      }
    }
  }

  const Step& step_;
  PerLane<std::unique_ptr<Output>> outputs_;
  size_t morsels_ = 0;
  std::mutex mutex_;
  std::map<size_t, std::vector<BadRow>> bad_;
};

// All of a second source, read anew for each batch.
class WholeSource final : public BatchRows {
 public:
  WholeSource(Run& run, NodeId node, const SourceSpec& spec, const Schema& schema)
      : BatchRows(run, node),
        spec_(spec),
        schema_(schema),
        context_{.job = true,
                 .wake = [] {},
                 .stopping = [&run] { return run.stopped(); },
                 .now = run.host().now,
                 .log = run.host().log,
                 .progress = progress_,
                 .engine = run.engine(),
                 .host = &run.host()} {
    counted_ = false;
  }

  void Reset() override {
    rows_ = nullptr;
    source_ = nullptr;
  }

 private:
  SourceBatch* Rows() override {
    if (source_ == nullptr) {
      source_ = spec_.open(context_, schema_);
      StreamSource::Poll poll = source_->Next(kWholeInput);
      if (poll.batch == nullptr && !poll.ended) {
        throw Error(absl::StatusCode::kFailedPrecondition, spec_.description + " does not have all its rows at once");
      }
      rows_ = std::move(poll.batch);
      if (rows_ != nullptr) rows_->Rewind();
    }
    return rows_.get();
  }

  const SourceSpec& spec_;
  const Schema& schema_;
  SourceProgress progress_;
  SourceContext context_;
  std::unique_ptr<StreamSource> source_;
  std::unique_ptr<SourceBatch> rows_;
};

Schema SchemaOf(Graph& graph, const SourceSpec& spec) {
  Schema schema = spec.schema();
  if (spec.state.empty()) return schema;
  const size_t index = graph.states().Find(spec.state);
  if (schema.empty()) {
    const StateSpec& state = graph.states().specs()[index];
    for (const std::string& name : Concat(state.key_names, state.value_names)) schema.push_back({name});
  }
  if (schema.empty()) {
    throw Error(absl::StatusCode::kNotFound,
                Cat("nothing before this writes ", spec.description, ", so give the names of its `fields`"));
  }
  graph.states().AddReader(index, graph.origin(), schema.size());
  return schema;
}

}  // namespace

Flow AddStreamSource(Graph& graph, const SourceSpec& spec) {
  graph.traits().blocks = graph.traits().uses_state = true;
  graph.stream().schema = SchemaOf(graph, spec);
  // A source's errors start with their own place, such as a file and a line.
  graph.BeginStep("", graph.origin());
  return AddSource(graph, "a batch of " + spec.description, graph.stream().schema,
                   [node = graph.nodes().size()](Run& run, std::span<const Type> /*in*/) {
                     return std::make_unique<BatchRows>(run, node);
                   });
}

Flow AddRead(Graph& graph, const SourceSpec& spec) {
  graph.stream();
  if (!spec.finite) throw Error(Cat("the source must end, and ", spec.description, " does not"));
  const Schema schema = SchemaOf(graph, spec);
  return AddSource(graph, "all of " + spec.description, schema,
                   [node = graph.nodes().size(), spec, schema](Run& run, std::span<const Type> /*in*/) {
                     return std::make_unique<WholeSource>(run, node, spec, schema);
                   });
}

}  // namespace trident
