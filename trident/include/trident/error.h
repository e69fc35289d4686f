// How a step fails.
#pragma once

#include <stdexcept>
#include <string>

#include "absl/status/status.h"

namespace trident {

// Any exception from a step fails that call alone, with the exception's text and INVALID_ARGUMENT. This one chooses
// the code.
class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& message) : Error(absl::StatusCode::kInvalidArgument, message) {}
  Error(absl::StatusCode code, const std::string& message) : std::runtime_error(message), code_(code) {}
  explicit Error(const absl::Status& status) : Error(status.code(), std::string(status.message())) {}

  absl::StatusCode code() const { return code_; }

 private:
  absl::StatusCode code_;
};

}  // namespace trident
