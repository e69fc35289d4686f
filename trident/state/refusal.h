#pragma once

#include <string>

#include "trident/state/spec.h"
#include "trident/text/message.h"

namespace trident {

// For a topology that expects `spec` of a state that holds something else.
inline Error Refusal(const StateSpec& spec, const std::string& misfit) {
  return {absl::StatusCode::kFailedPrecondition,
          spec.hidden() ? Cat("what is stored of ", spec.name, " ", misfit,
                              "; give the stream another name, or drop its states with `drpc state drop`")
                        : Cat("the stored state ", Quote(spec.name), " ", misfit,
                              "; give it another name, or drop it with `drpc state drop`")};
}

}  // namespace trident
