// The folder in which a server keeps what outlasts it.
#pragma once

#include <filesystem>

#include "absl/status/status.h"

namespace drpc {

// Makes the folder if it is missing, and closes it to other users.
absl::Status PrepareDataDir(const std::filesystem::path& path);

}  // namespace drpc
