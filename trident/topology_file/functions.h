// Reads the `fn` or `lua`, and the `with`, of a step.
#pragma once

#include "trident/aggregator.h"
#include "trident/function.h"
#include "trident/topology_file/settings.h"

namespace trident::yaml {

Function ReadFunction(const Settings& step);
Predicate ReadPredicate(const Settings& step);
Aggregator ReadAggregator(const Settings& step);
Function ReadUpdate(const Settings& step);

}  // namespace trident::yaml
