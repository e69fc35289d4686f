// Link drpc::topology_file.
#pragma once

#include <string>

namespace trident {

// The JSON Schema of topology files. It knows their keys and the kinds of their values, but not their fields or states.
std::string TopologyFileSchema();

}  // namespace trident
