#pragma once

#include <string>

#include "trident/topology_file/shape.h"

namespace trident::yaml {

// A JSON Schema (draft 7) that allows what `root` does, with an argument in place of any value.
std::string SchemaOf(const Shape& root);

}  // namespace trident::yaml
