// What all steps share that go on from an aggregator's stored value.
#pragma once

#include "trident/operators/groups.h"
#include "trident/operators/operators.h"

namespace trident {

struct StoredFold {
  // The keys, and then the batch's saved value for them if the aggregator combines, or else its input.
  Flow in;
  Grouping grouping;
};

// Throws Error if the aggregator cannot go on from a stored value.
StoredFold PlanStoredFold(Graph& graph, const Flow& flow, Names keys, const Aggregation& aggregation);
// Names the step's results.
Flow NameStoredFold(const Flow& results, Names keys, Names out);

// What the aggregator loads, of a stored result and what was saved beside it.
ValueView SavedValue(const BoundAggregator& aggregator, ValueView result, ValueView saved);

}  // namespace trident
