#include "trident/own/staging.h"

#include "trident/operators/operators.h"
#include "trident/text/message.h"

namespace trident {
namespace {

// Stands for the store among the stream's sinks, so that the stream checks its promise and tells it when to commit.
class StagingSink final : public StreamSink {
 public:
  StagingSink(std::string description, bool durable) : description_(std::move(description)), durable_(durable) {}

  void Begin(const BatchInfo& batch) override {
    writer_ = batch.writer;
    attempt_ = {batch, !last_ || batch.id != *last_ + 1, durable_};
    attempt_.writer = writer_;
  }

  void Write(const Chunk& /*rows*/) override {}

  std::string Commit() override try {
    last_ = attempt_.id;
    if (staged_) std::exchange(staged_, nullptr)();
    return "";
  } catch (...) {
    throw Error(CurrentFailure(description_));
  }

  void Abort() override { staged_ = nullptr; }

  const Attempt& attempt() const { return attempt_; }
  void Stage(std::function<void()> changes) { staged_ = std::move(changes); }

 private:
  std::string description_;
  bool durable_;
  std::string writer_;
  Attempt attempt_;
  // The last batch that it began to commit.
  std::optional<uint64_t> last_;
  std::function<void()> staged_;
};

}  // namespace

Work Staging::Finish(size_t round, Lane& /*lane*/) {
  if (round == 0) return collected_.Join();
  const StreamBatch& batch = *run_.stream_batch();
  // A trial leaves out the sinks that cannot take rows back.
  auto* const sink = static_cast<StagingSink*>(batch.sinks[sink_]);
  attempt_ = sink != nullptr ? sink->attempt() : Attempt{{.id = batch.id, .exactly_once = false, .trial = true}};
  std::function<void()> changes = Stage(attempt_, collected_.all());
  if (sink != nullptr) sink->Stage(std::move(changes));
  return {};
}

void Staging::Reset() {
  collected_.Reset();
  results_.Clear();
  emitted_ = 0;
}

void Staging::Emit(std::span<const ValueView> row) {
  for (size_t field = 0; field < row.size(); ++field) results_[field].Add(results_.arena().Copy(row[field]));
  ++emitted_;
}

Flow AddStaging(Graph& graph, const Flow& in, const StagingStep& step) {
  const size_t sink = graph.stream().sinks.size();
  const auto open = [step](const SinkContext& context, const Schema& /*schema*/) {
    if (context.partitions > 1 && !step.divides) {
      throw Error(step.description + " has one writer, so its step cannot have partitions");
    }
    return std::make_unique<StagingSink>(step.description, context.durable);
  };
  AddSink(graph, {in.node}, {.description = step.description, .delivery = step.delivery, .open = open});
  return graph.AddBreaker(
      {.label = "stage the changes to " + step.description, .inputs = {{in.node, in.ids}}}, step.types,
      [step, sink](Run& run, std::span<const Type> types) { return step.make({run, types, step.types, sink}); });
}

}  // namespace trident
