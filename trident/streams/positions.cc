// Whether a new version can go on from the positions that are stored.
#include <algorithm>

#include "trident/state/open_states.h"
#include "trident/streams/pipeline.h"
#include "trident/streams/runner.h"
#include "trident/text/message.h"

namespace trident {
namespace {

[[noreturn]] void Refuse(const StreamPlan& plan, const std::string& why) {
  throw Error(absl::StatusCode::kFailedPrecondition,
              Cat(plan.place, plan.place.empty() ? "" : ": ", "stream ", Quote(plan.name), ": ", why));
}

void CheckSource(const StreamPlan& plan, const Host& host, const StreamRecord& record) {
  if (record.source_type != plan.source.type || record.position.empty()) return;
  const absl::Status accepted = TryPosition(plan, host, record.position);
  if (!accepted.ok()) Refuse(plan, std::string(accepted.message()));
}

// Visits the records of streams that have read the same source as `plan`, with each one's name and whether it is that
// of a partition.
void ForEachReader(const StreamPlan& plan, Store& store, Slot records,
                   const std::function<void(std::string_view, bool, const StreamRecord&)>& visit) {
  const std::shared_ptr<const Snapshot> now = store.newest();
  ForEachRecord(*(*now)[records], StreamRecord::kPrefix, store.collide_hashes(),
                [&](std::string_view name, ValueView value) {
                  const StreamRecord old = StreamRecord::FromValue(value);
                  if (old.job || old.position.empty() || old.source != plan.source.description) return;
                  const size_t partition = name.find(kPartitionOf);
                  visit(name.substr(0, partition), partition != std::string_view::npos, old);
                });
}

// A stream that has only been renamed or divided would read its source again, into the same states. Returns whether it
// goes on from where its partitions are.
bool CheckNotRenamed(const StreamPlan& plan, std::span<const std::unique_ptr<StreamPlan>> plans, const Host& host) {
  const auto feeds = [&](const std::string& state) {
    return std::ranges::any_of(plan.targets, [&](size_t target) { return host.states.specs()[target].name == state; });
  };
  bool known = false;
  ForEachReader(plan, *host.store, host.slots[plan.records], [&](std::string_view name, bool divided, const auto& old) {
    known = known || name == plan.name;
    if (name == plan.name && divided != (SharingOf(plan, host) == Sharing::kPartitions)) {
      Refuse(plan,
             Cat("it has read ", old.source, divided ? " with" : " without",
                 " a `group`, and would now read it again; keep it so, or drop its states with `drpc state drop`"));
    }
    if (std::ranges::none_of(old.targets, feeds) ||
        std::ranges::any_of(plans, [&](const auto& other) { return other->name == name; })) {
      return;
    }
    Refuse(plan, Cat("stream ", Quote(name), " has already read ", old.source,
                     " into its states; keep that name, or drop them with `drpc state drop`"));
  });
  return known;
}

// States start afresh in another store, along with the position. Sinks do not.
void CheckNotMoved(const StreamPlan& plan, const Host& host) {
  const SinkSpec* const sink = LastingSinkOf(plan);
  const StateSpec& own = host.states.specs()[plan.records];
  if (sink == nullptr || own.keeping != Keeping::kDurable) return;
  for (const StateSpec& spec : host.store->List()) {
    // In its own store, another server may have begun since that was looked at.
    const bool same = spec.shared && own.shared ? spec.shared->SameAs(*own.shared) : spec.shared == own.shared;
    if (same || spec.name != own.name || spec.keeping != own.keeping) continue;
    const OpenStates records(*host.store, {spec});
    ForEachReader(plan, *host.store, records[0], [&](std::string_view name, bool /*divided*/, const auto& old) {
      if (name != plan.name) return;
      Refuse(plan, Cat("its position is in another store, so it would read ", old.source, " again and ",
                       sink->description, " would get its rows twice; if that is meant, give it another name"));
    });
  }
}

}  // namespace

absl::Status TryPosition(const StreamPlan& plan, const Host& host, std::string position, size_t partition,
                         size_t partitions) {
  SourceProgress progress;
  const SourceContext context{.position = std::move(position),
                              .partition = partition,
                              .partitions = partitions,
                              .job = plan.kind != StreamPlan::Kind::kStream,
                              .wake = [] {},
                              .stopping = [] { return false; },
                              .now = host.now,
                              .log = [](std::string_view /*line*/) {},
                              .progress = progress,
                              .engine = host.engine,
                              .host = &host};
  try {
    plan.source.open(context, plan.schema);
  } catch (...) {
    // Any other failure may pass, and is the running stream's to report.
    absl::Status failure = CurrentFailure("");
    if (absl::IsFailedPrecondition(failure)) return failure;
  }
  return absl::OkStatus();
}

void CheckPositions(std::span<const std::unique_ptr<StreamPlan>> plans, const Host& host) {
  for (const auto& plan : plans) {
    if (plan->kind != StreamPlan::Kind::kStream || !plan->source.rereads) continue;
    const std::optional<StreamRecord> record = StoredRecord(*plan, host, {});
    if (record && SharingOf(*plan, host) != Sharing::kPartitions) {
      CheckSource(*plan, host, *record);
    } else if (!CheckNotRenamed(*plan, plans, host)) {
      CheckNotMoved(*plan, host);
    }
  }
}

}  // namespace trident
