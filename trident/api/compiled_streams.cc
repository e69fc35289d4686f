// Opening a compiled topology, and running its streams.
#include "trident/api/compiled.h"
#include "trident/streams/runner.h"
#include "trident/text/message.h"

namespace trident {

void Compiled::Attach(std::shared_ptr<Store> store) {
  const bool collide = host_.engine.options().collide_hashes;
  if (store == nullptr) store = NewStore({.collide_hashes = collide});
  if (store->collide_hashes() != collide) throw Error("the store and the engine differ in `collide_hashes`");
  std::vector<Slot> slots = store->Open(host_.states.specs());
  if (host_.store != nullptr) host_.store->Close(host_.slots);
  host_.store = std::move(store);
  host_.slots = std::move(slots);
  if (const auto misfit = host_.states.CheckReaders()) {
    throw Error(absl::StatusCode::kFailedPrecondition, Cat(misfit->first, ": ", misfit->second));
  }
}

absl::Status Compiled::Open(OpenOptions options) try {
  if (std::exchange(opened_, true)) return absl::FailedPreconditionError("the topology has been opened before");
  if (options.now) host_.now = std::move(options.now);
  if (options.log) host_.log = std::move(options.log);
  host_.dead_letters = std::move(options.dead_letters);
  if (options.store != nullptr) {
    Attach(std::move(options.store));
    for (const Slot slot : host_.slots) {
      if (absl::Status trouble = host_.store->trouble(slot); options.check_positions && !trouble.ok()) return trouble;
    }
    if (options.check_positions) CheckPositions(streams_, host_);
  }
  for (const auto& stream : streams_) {
    if (stream->kind != StreamPlan::Kind::kTable) continue;
    if (absl::Status filled = RunToEnd(*stream, options.dispatcher, options.abandoned); !filled.ok()) return filled;
  }
  return absl::OkStatus();
} catch (...) {
  return CurrentFailure("");
}

absl::Status Compiled::Load(Dispatcher* dispatcher) {
  if (absl::Status opened = opened_ ? absl::OkStatus() : Open({.dispatcher = dispatcher}); !opened.ok()) return opened;
  for (const auto& stream : streams_) {
    if (stream->kind != StreamPlan::Kind::kStream || !stream->source.finite) continue;
    if (absl::Status ended = RunToEnd(*stream, dispatcher, nullptr); !ended.ok()) return ended;
  }
  return absl::OkStatus();
}

absl::Status Compiled::RunToEnd(const StreamPlan& stream, Dispatcher* dispatcher,
                                const std::function<bool()>& abandoned) {
  const auto runner =
      NewStreamRunner(shared_from_this(), stream, host_, {.dispatcher = dispatcher, .no_retries = true});
  runner->Start();
  absl::Status ended = runner->Await(abandoned);
  // A source's error starts with its own place.
  const std::string message(ended.message());
  if (ended.ok() || stream.place.empty() || !message.starts_with(stream.plan->title())) return ended;
  return {ended.code(), Cat(stream.place, ": ", message)};
}

std::vector<std::string> Compiled::streams() const {
  std::vector<std::string> names;
  for (const auto& stream : streams_) {
    if (stream->kind == StreamPlan::Kind::kStream) names.push_back(stream->name);
  }
  return names;
}

absl::StatusOr<std::unique_ptr<StreamRunner>> Compiled::NewRunner(std::string_view name, RunnerOptions options) {
  for (const auto& stream : streams_) {
    if (stream->name != name || stream->kind == StreamPlan::Kind::kTable) continue;
    return NewStreamRunner(shared_from_this(), *stream, host_, std::move(options));
  }
  return absl::NotFoundError(Cat("no stream ", Quote(name), Suggest(name, streams())));
}

}  // namespace trident
