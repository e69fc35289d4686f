// The file that --access-file names.
#pragma once

#include <string>

#include "absl/status/status.h"
#include "drpc/security.h"

namespace drpc {

// Adds the file's tokens and rules to `access`. Errors start with PATH:LINE, and hold no token.
absl::Status ReadAccessFile(const std::string& path, AccessOptions& access);

}  // namespace drpc
