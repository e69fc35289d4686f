// Reads files that users name.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>

#include "absl/status/statusor.h"

namespace drpc::files {

// The whole file, with the spare capacity that the engine likes; "-" is standard input. Errors start with the path.
absl::StatusOr<std::string> Read(const std::string& path, size_t max_bytes);

// The file's text, without a byte-order mark or the white space around it.
absl::StatusOr<std::string> ReadToken(const std::string& path);

// $XDG_STATE_HOME/drpc or ~/.local/state/drpc; empty if neither variable is set.
std::filesystem::path DefaultDataDir();

// In a data folder.
inline constexpr const char* kAdminTokenFile = "admin.token";

// To the most that is allowed. Each Thrift or HTTP call takes a connection, and each partition of a job a file.
void RaiseOpenFileLimit();

}  // namespace drpc::files
