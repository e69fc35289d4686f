#include "client/streams/streams.h"

#include <algorithm>
#include <array>

#include "absl/strings/escaping.h"
#include "client/wire/time_text.h"
#include "trident/files.h"
#include "trident/state/trouble.h"
#include "trident/text.h"

namespace drpc {
namespace {

using trident::StreamRunner;

v1::StreamStatus StatusOf(const StreamRunner& runner) {
  constexpr std::array kStates = {"stopped", "running", "retrying", "suspended", "failed", "ended", "standby"};
  const trident::StreamStatus status = runner.status();
  const std::string cause(status.cause.message());
  v1::StreamStatus shown;
  shown.set_name(runner.name());
  shown.set_source(runner.source_type());
  shown.set_state(kStates[static_cast<size_t>(status.state)]);
  shown.set_cause(trident::IsUtf8(cause) ? cause : absl::CHexEscape(cause));
  shown.set_batches(status.counts.batches);
  shown.set_read(status.counts.read);
  shown.set_written(status.counts.written);
  shown.set_filtered(status.counts.filtered);
  shown.set_skipped(status.counts.skipped);
  shown.set_late(status.counts.late);
  shown.set_last_commit(wire::TimeText(status.last_commit));
  shown.set_watermark(wire::TimeText(status.watermark));
  if (status.lag) shown.set_lag(*status.lag);
  if (status.partitions) shown.mutable_partitions()->Add(status.partitions->begin(), status.partitions->end());
  return shown;
}

absl::StatusOr<trident::Table> RowsOf(const v1::PushRequest& request, const trident::Schema& schema) {
  trident::TextOptions options;
  if (!request.format().empty()) {
    const absl::StatusOr<trident::FileFormat> format = trident::FormatNamed(request.format());
    if (!format.ok()) return format.status();
    options.format = *format;
  }
  return trident::ParseRows(request.text(), schema, options, "rows");
}

class LocalStreams final : public Streams {
 public:
  LocalStreams(trident::CompiledTopology& topology, trident::Dispatcher* dispatcher) : names_(topology.streams()) {
    for (const std::string& name : names_) runners_.push_back(*topology.NewRunner(name, {.dispatcher = dispatcher}));
  }

  ~LocalStreams() override { StopAll(); }

  // Fixed ones go first and in order, as they do without a server.
  void Start(const std::function<bool()>& abandoned) override {
    for (const auto& runner : runners_) {
      if (runner->source_type() != "fixed") continue;
      runner->Start();
      // A server must start while a shared store is down.
      const auto give_up = [&] { return (abandoned && abandoned()) || trident::IsOutage(runner->status().cause); };
      runner->Await(give_up).IgnoreError();
    }
    for (const auto& runner : runners_) {
      if (runner->source_type() != "fixed") runner->Start();
    }
  }

  void Stop() override { StopAll(); }

  void Push(const v1::PushRequest& request, Pushed done) override {
    const auto name = std::ranges::find(names_, request.stream());
    if (name == names_.end()) {
      return done(absl::NotFoundError("no stream " + trident::Quote(request.stream()) +
                                      trident::Suggest(request.stream(), names_)));
    }
    StreamRunner& runner = *runners_[name - names_.begin()];
    if (request.one_of_several() && runner.source_type() == "push" && !runner.shared()) {
      return done(
          absl::FailedPreconditionError("stream " + trident::Quote(request.stream()) +
                                        " feeds only this server, and the client has several servers; name one server, "
                                        "or keep the stream's states in a shared store (redis or postgres)"));
    }
    absl::StatusOr<trident::Table> rows =
        runner.source_type() == "push" ? RowsOf(request, runner.schema()) : trident::Table();
    if (!rows.ok()) return done(rows.status());
    const size_t count = rows->size();
    runner.Push(*std::move(rows), request.id(), [count, done = std::move(done)](const absl::Status& outcome) {
      done(outcome.ok() ? absl::StatusOr<size_t>(count) : outcome);
    });
  }

  std::vector<v1::StreamStatus> Describe() const override {
    std::vector<v1::StreamStatus> all;
    all.reserve(runners_.size());
    for (const auto& runner : runners_) all.push_back(StatusOf(*runner));
    return all;
  }

 private:
  void StopAll() {
    for (const auto& runner : runners_) runner->Stop();
  }

  std::vector<std::string> names_;
  std::vector<std::unique_ptr<StreamRunner>> runners_;
};

}  // namespace

std::unique_ptr<Streams> StreamsOf(trident::CompiledTopology& topology, trident::Dispatcher* dispatcher) {
  return std::make_unique<LocalStreams>(topology, dispatcher);
}

}  // namespace drpc
