// Sums and differences of reports, by which a worker's figures reach its server.
#pragma once

#include <optional>
#include <string_view>

#include "trident/metrics.h"

namespace trident {

// "function", "stream", "batch", "table" or "job".
std::string_view NameOf(PlanReport::Kind kind);
std::optional<PlanReport::Kind> PlanKindNamed(std::string_view name);

bool IsCounterName(std::string_view name);

// Adds the figures of `more`, and takes its labels. If their steps are not joined alike, it changes nothing and returns
// false.
bool AddTo(PlanReport& total, const PlanReport& more);
// A plan whose steps have changed starts afresh. Counters keep to their limit, and plans are dropped once there are
// `most_steps`.
void AddTo(Report& total, const Report& more, size_t most_steps);

// What `now` has gained. A plan or a counter that `before` has, and that has gained nothing, is left out.
Report Since(const Report& before, Report now);

}  // namespace trident
