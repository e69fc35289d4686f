// Whether a new version can go on from the positions that are stored.
#include <algorithm>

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
  SourceProgress progress;
  const SourceContext context{.position = record.position,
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
    const absl::Status failure = CurrentFailure("");
    if (absl::IsFailedPrecondition(failure)) Refuse(plan, std::string(failure.message()));
  }
}

// A stream that has only been renamed would read its source again, into the same states.
void CheckNotRenamed(const StreamPlan& plan, std::span<const std::unique_ptr<StreamPlan>> plans, const Host& host) {
  const auto feeds = [&](const std::string& state) {
    return std::ranges::any_of(plan.targets, [&](size_t target) { return host.states.specs()[target].name == state; });
  };
  ForEachRecord(*(*host.store->newest())[host.slots[plan.records]], StreamRecord::kPrefix, host.store->collide_hashes(),
                [&](std::string_view name, ValueView value) {
                  const StreamRecord old = StreamRecord::FromValue(value);
                  if (old.job || old.position.empty() || old.source != plan.source.description) return;
                  const bool divided = name.find(kPartitionOf) != std::string_view::npos;
                  name = name.substr(0, name.find(kPartitionOf));
                  if (name == plan.name && divided != (SharingOf(plan, host) == Sharing::kPartitions)) {
                    Refuse(plan, Cat("it has read ", old.source, divided ? " with" : " without",
                                     " a `group`, and would now read it again; keep it so, or drop its states with "
                                     "`drpc state drop`"));
                  }
                  if (std::ranges::none_of(old.targets, feeds) ||
                      std::ranges::any_of(plans, [&](const auto& other) { return other->name == name; })) {
                    return;
                  }
                  Refuse(plan, Cat("stream ", Quote(name), " has already read ", old.source,
                                   " into its states; keep that name, or drop them with `drpc state drop`"));
                });
}

}  // namespace

void CheckPositions(std::span<const std::unique_ptr<StreamPlan>> plans, const Host& host) {
  for (const auto& plan : plans) {
    if (plan->kind != StreamPlan::Kind::kStream || !plan->source.rereads) continue;
    const std::optional<StreamRecord> record = StoredRecord(*plan, host, {});
    if (record && SharingOf(*plan, host) != Sharing::kPartitions) {
      CheckSource(*plan, host, *record);
    } else {
      CheckNotRenamed(*plan, plans, host);
    }
  }
}

}  // namespace trident
