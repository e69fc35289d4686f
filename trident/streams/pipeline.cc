// Opening a pipeline, and choosing its batches. pipeline_commit.cc runs them.
#include "trident/streams/pipeline.h"

#include <random>

#include "trident/text/message.h"

namespace trident {
namespace {

constexpr size_t kDefaultMaxRows = 65'536;

std::string RandomName() {
  std::random_device random;
  return Cat(random(), "-", random(), "-", random());
}

}  // namespace

std::optional<StreamRecord> StoredRecord(const StreamPlan& plan, const Host& host, const RunnerOptions& options,
                                         const std::shared_ptr<const Snapshot>& snapshot) {
  const Value value =
      ReadRecord(*(*(snapshot != nullptr ? snapshot : host.store->newest()))[host.slots[plan.records]],
                 Cat(StreamRecord::kPrefix, RecordName(plan, options)), 0, host.store->collide_hashes());
  return value.is_null() ? std::nullopt : std::optional(StreamRecord::FromValue(value));
}

Pipeline::Pipeline(const Surroundings& surroundings)
    : around_(surroundings),
      plan_(around_.plan),
      host_(around_.host),
      store_(*host_.store),
      record_(StoredRecord(plan_, host_, around_.options).value_or(StreamRecord())),
      context_{.partition = around_.options.partition,
               .partitions = around_.options.partitions,
               .job = plan_.kind != StreamPlan::Kind::kStream,
               .wake = around_.wake,
               .stopping = around_.stopping,
               .now = host_.now,
               .log = host_.log,
               .progress = around_.progress,
               .engine = host_.engine,
               .host = &host_},
      idle_since_(host_.now()) {
  if (context_.partitions > 1 && (!plan_.source.divides || !plan_.windows.empty())) {
    throw Error(plan_.windows.empty() ? plan_.source.description + " cannot be divided into partitions"
                                      : "a window needs all rows, so its step cannot have partitions");
  }
  trident::Commit leftovers;
  if (record_.writer.empty()) {
    record_.writer = RandomName();
    const std::shared_ptr<const Snapshot> stored = store_.newest();
    for (const size_t state : plan_.hidden) {
      const StateView& view = *(*stored)[host_.slots[state]];
      if (view.base != nullptr || !view.layers.empty()) leftovers.changes.push_back({host_.slots[state], true});
    }
  }
  // Even with none: a store that has failed refuses it, and then the record may be one that never reached the disk.
  store_.Apply(std::move(leftovers));
  if (record_.source_type != plan_.source.type) {
    record_.position.clear();
    // The next batch is not the one that a sink may have had, so it must not have that one's id.
    if (std::exchange(record_.intent, std::nullopt)) ++record_.counts.batches;
  }
  record_.source_type = plan_.source.type;
  record_.source = plan_.source.description;
  record_.job = context_.job;
  for (const size_t state : Concat(std::vector(plan_.targets.begin(), plan_.targets.end()), plan_.hidden)) {
    const std::string& name = host_.states.specs()[state].name;
    if (std::ranges::count(record_.targets, name) == 0) record_.targets.push_back(name);
  }
  context_.position = record_.position;
  if (!plan_.windows.empty()) wake_at_ = idle_since_;
  ended_ = context_.job && record_.ended;
  if (ended_) return;
  const auto seen = [this](const std::string& id) {
    return !ReadRecord(*(*store_.newest())[host_.slots[*plan_.push_ids]], id, host_.now(), store_.collide_hashes())
                .is_null();
  };
  source_ = plan_.pushed() ? around_.pushes.Open(seen) : plan_.source.open(context_, plan_.schema);
  // At once, so that what a crash left half written is cut back.
  OpenOutputs();
}

void Pipeline::OpenOutputs() {
  std::optional<SinkSpec> dead_letters = plan_.options.on_error.dead_letters;
  if (!dead_letters) dead_letters = host_.dead_letters ? host_.dead_letters(name()) : LogSink();
  const bool durable = store_.durable() && host_.states.specs()[plan_.records].keeping == Keeping::kDurable;
  const bool replica = !context_.job && !plan_.source.common.empty() && !store_.shares(host_.slots[plan_.records]);
  outputs_.emplace(plan_.sinks, *std::move(dead_letters),
                   SinkContext{"", context_.job, durable, context_.partition, context_.partitions, around_.options.run,
                               host_.log, around_.stopping, replica ? Cat(plan_.name, " ", plan_.source.common) : ""},
                   record_.sinks, [this](const std::string& sink, const std::string& saved) {
                     StreamRecord record = record_;
                     record.sinks[sink] = saved;
                     Save(std::move(record));
                   });
}

Pipeline::~Pipeline() {
  try {
    Drain();
  } catch (const Error&) {
    // Those who wait for the commits have been told.
  }
}

std::optional<Pipeline::Work> Pipeline::Next() {
  AwaitRoom();
  if (ended_) return std::nullopt;
  if (const auto& intent = record_.intent; intent && (intent->range || intent->tick)) {
    return Work{*intent, intent->range ? source_->Replay(*intent->range) : nullptr, false, true, true};
  }
  const int64_t now = host_.now();
  const size_t max_rows = plan_.options.max_rows.value_or(context_.job ? kWholeInput : kDefaultMaxRows);
  StreamSource::Poll poll;
  if (!Lingers(now, max_rows)) {
    poll = source_->Next(max_rows);
    ask_at_ = poll.ask_at.value_or(kNever);
  }
  if (poll.batch != nullptr && poll.batch->empty() && !poll.ended) {
    return Work{{.tick = true, .now = now, .idle_since = idle_since_}, std::move(poll.batch)};
  }
  if (poll.batch != nullptr) idle_since_ = now;
  // A job with no input still has its one batch, in which a count is 0.
  const bool tick = poll.batch == nullptr && !(poll.ended && context_.job && record_.counts.batches == 0);
  if (tick && (poll.ended ? plan_.windows.empty() : now < wake_at_)) {
    ended_ = poll.ended;
    return std::nullopt;
  }
  return Work{
      {.tick = tick, .last = poll.ended, .now = now, .idle_since = idle_since_}, std::move(poll.batch), poll.backlog};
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
