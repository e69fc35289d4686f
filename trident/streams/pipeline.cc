// Opening a pipeline, and choosing its batches. pipeline_commit.cc runs them.
#include "trident/streams/pipeline.h"

#include "trident/text/message.h"

namespace trident {
namespace {

constexpr size_t kDefaultMaxRows = 65'536;
// How often a stream looks whether its shared record has been dropped or lost, in milliseconds.
constexpr int64_t kRecheck = 3000;

}  // namespace

Pipeline::Pipeline(const Surroundings& surroundings)
    : around_(surroundings),
      plan_(around_.plan),
      host_(around_.host),
      store_(*host_.store),
      sharing_(SharingOf(plan_, host_)),
      server_tag_(ServerTag()),
      key_(Cat(StreamRecord::kPrefix, sharing_ == Sharing::kOwnRecord ? server_tag_ : "", name())),
      context_{.partition = around_.options.partition,
               .partitions = around_.options.partitions,
               .job = plan_.kind != StreamPlan::Kind::kStream,
               .member = sharing_ == Sharing::kPartitions,
               .wake = around_.wake,
               .stopping = around_.stopping,
               .now = host_.now,
               .log = host_.log,
               .progress = around_.progress,
               .engine = host_.engine,
               .host = &host_},
      idle_since_(host_.now()) {
  if (context_.partitions > 1 && !context_.member && (!plan_.source.divides || !plan_.windows.empty())) {
    throw Error(plan_.windows.empty() ? plan_.source.description + " cannot be divided into partitions"
                                      : "a window needs all rows, so its step cannot have partitions");
  }
  Adopt(Read(plan_.records, {&key_, 1})[0]);
  // Where several records share the windows, one that is new says nothing of them.
  std::vector<Changes> leftovers;
  if (stored_.is_null() && (sharing_ == Sharing::kNone || context_.job)) {
    const std::shared_ptr<const Snapshot> stored = store_.newest();
    for (const size_t state : plan_.hidden) {
      const StateView& view = *(*stored)[host_.slots[state]];
      if (view.base != nullptr || !view.layers.empty()) leftovers.push_back({host_.slots[state], true});
    }
  }
  if (sharing_ == Sharing::kNone) {
    // Even with none: a store that has failed refuses it, and then the record may be one that never reached the disk.
    store_.Apply({std::move(leftovers)});
  } else if (!leftovers.empty()) {
    Save([](StreamRecord& /*record*/) {}, std::move(leftovers));
  }
  context_.position = record_.position;
  if (!plan_.windows.empty()) wake_at_ = idle_since_;
  if (takes_turns()) check_at_ = idle_since_ + kRecheck;
  ended_ = context_.job && record_.ended;
  if (ended_) return;
  const auto seen = [this](std::span<const std::string> ids) { return Read(*plan_.push_ids, ids); };
  source_ = plan_.pushed() ? around_.pushes.Open(seen) : plan_.source.open(context_, plan_.schema);
  // At once, so that what a crash left half written is cut back.
  OpenOutputs();
}

// Whoever has no record of a stream gives its rows again: another replica, or any server once a shared store is
// emptied.
std::string Pipeline::ReplicaName() const {
  const SourceSpec& source = plan_.source;
  if (takes_turns()) return source.rereads || context_.member ? Cat(name(), " ", source.description) : "";
  return context_.job || source.common.empty() ? "" : Cat(name(), " ", source.common);
}

void Pipeline::OpenOutputs() {
  std::optional<SinkSpec> dead_letters = plan_.options.on_error.dead_letters;
  if (!dead_letters) dead_letters = host_.dead_letters ? host_.dead_letters(name()) : LogSink();
  const bool durable = sharing_ != Sharing::kNone ||
                       (store_.durable() && host_.states.specs()[plan_.records].keeping == Keeping::kDurable);
  // To a sink, the partitions of a stream are streams of their own.
  const auto [partition, partitions] =
      context_.job ? std::pair(context_.partition, context_.partitions) : std::pair<size_t, size_t>(0, 1);
  outputs_.emplace(plan_.sinks, *std::move(dead_letters),
                   SinkContext{"", context_.job, durable, partition, partitions, around_.options.run, host_.log,
                               around_.stopping, ReplicaName()},
                   server_tag_, record_.sinks, [this](const std::string& sink, const std::string& saved) {
                     Save([&](StreamRecord& record) { record.sinks[sink] = saved; });
                   });
}

Pipeline::~Pipeline() {
  try {
    Drain();
  } catch (const Error&) {
    // Those who wait for the commits have been told, and batches that were held come again.
  }
}

std::optional<Pipeline::Work> Pipeline::Next() {
  AwaitRoom();
  if (ended_) return std::nullopt;
  if (const auto& intent = record_.intent; intent && (intent->range || intent->tick)) {
    return Work{*intent, intent->range ? source_->Replay(*intent->range) : nullptr, false, true, true};
  }
  const int64_t now = host_.now();
  if (now >= check_at_) {
    CheckRecord();
    check_at_ = now + kRecheck;
  }
  // A sink knows a batch by its time too, even one that cannot be replayed.
  const int64_t time = record_.intent ? record_.intent->now : now;
  const size_t max_rows = plan_.options.max_rows.value_or(context_.job ? kWholeInput : kDefaultMaxRows);
  StreamSource::Poll poll;
  if (!Lingers(now, max_rows)) {
    poll = source_->Next(max_rows);
    ask_at_ = poll.ask_at.value_or(kNever);
  }
  caught_up_ = context_.member && !waiting_since_ && around_.progress.lag == 0;
  if (poll.batch != nullptr && poll.batch->empty() && !poll.ended) {
    return Work{{.tick = true, .now = time, .idle_since = idle_since_}, std::move(poll.batch)};
  }
  if (poll.batch != nullptr) idle_since_ = now;
  // A job with no input still has its one batch, in which a count is 0.
  const bool tick = poll.batch == nullptr && !(poll.ended && context_.job && record_.counts.batches == 0);
  if (tick && (poll.ended ? plan_.windows.empty() : now < wake_at_)) {
    CommitHeld();
    ended_ = poll.ended;
    return std::nullopt;
  }
  return Work{
      {.tick = tick, .last = poll.ended, .now = time, .idle_since = idle_since_}, std::move(poll.batch), poll.backlog};
}

bool Pipeline::Lingers(int64_t now, size_t max_rows) {
  if (plan_.options.max_wait.count() == 0 || around_.stopping()) return false;
  const size_t waiting = source_->waiting().value_or(max_rows);
  if (waiting != 0 && waiting < max_rows) {
    if (!waiting_since_) waiting_since_ = now;
    ask_at_ = *waiting_since_ + plan_.options.max_wait.count();
    if (now < ask_at_) return true;
  }
  waiting_since_.reset();
  return false;
}

}  // namespace trident
