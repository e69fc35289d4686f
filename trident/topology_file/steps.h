#pragma once

#include <set>
#include <string>

#include "trident/topology.h"
#include "trident/topology_file/connectors.h"
#include "trident/topology_file/settings.h"

namespace trident::yaml {

struct StepsContext {
  Topology& topology;
  const FileContext& file;
  // What errors call the function or stream.
  std::string title;
  bool is_function = false;
};

struct StepsRead {
  Stream last;
  std::set<std::string> states_written;
};

Shape StepsShape();

// Adds a list of steps after `start`, and for a function its reply. Throws FileError.
StepsRead ReadSteps(const Setting& steps, const Stream& start, const StepsContext& context);

}  // namespace trident::yaml
