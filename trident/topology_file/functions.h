// Reads the `fn` or `lua`, and the `with`, of a step.
#pragma once

#include "trident/aggregator.h"
#include "trident/function.h"
#include "trident/topology_file/settings.h"

namespace trident::yaml {

// The shape of a step that has those keys between its own.
Shape FunctionStep(const Keys& before, const Keys& after);
Shape PredicateStep(const Keys& before, const Keys& after);
Shape AggregatorStep(const Keys& before, const Keys& after);
Shape UpdateStep(const Keys& before, const Keys& after);

Function ReadFunction(const Settings& step);
Predicate ReadPredicate(const Settings& step);
Aggregator ReadAggregator(const Settings& step);
Function ReadUpdate(const Settings& step);

}  // namespace trident::yaml
