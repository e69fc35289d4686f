#pragma once

#include <memory>

#include "trident/storm/wiring.h"

namespace trident::storm {

// The field "route", with the number of a tuple's route, and then as many fields as the widest route has.
Schema SchemaOf(const std::vector<Route>& routes);

// Runs the tasks of all spouts and bolts, as a source of the tuples that go on. It makes none before its first batch.
std::unique_ptr<StreamSource> OpenCluster(Exports exports, const Options& options, const SourceContext& context,
                                          const Schema& schema);

}  // namespace trident::storm
