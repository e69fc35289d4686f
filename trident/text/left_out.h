// A part that is left out of a build is replaced by its left_out.cc, whose functions give this error.
#pragma once

#include <string>

#include "absl/status/status.h"

namespace trident {

// `option` is the end of the name of a DRPC_WITH_ option.
inline absl::Status LeftOut(const std::string& what, const std::string& option) {
  return absl::UnimplementedError(what + " was left out of this build; build with -DDRPC_WITH_" + option + "=ON");
}

}  // namespace trident
