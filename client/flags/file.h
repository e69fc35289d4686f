// Reads a file that a flag names.
#pragma once

#include <cstddef>
#include <string>

#include "absl/status/statusor.h"

namespace drpc::flags {

// The whole file, with the spare capacity that the engine likes; "-" is standard input. Errors start with the path.
absl::StatusOr<std::string> ReadFile(const std::string& path, size_t max_bytes);

}  // namespace drpc::flags
