// The archives in which files travel to a server.
#pragma once

#include <cstddef>
#include <filesystem>
#include <span>

#include "absl/status/status.h"

namespace drpc::archive {

// A file or folder, and its path in the archive.
struct Item {
  std::filesystem::path source;
  std::filesystem::path name;
};

// Writes a tar file. An item that is a link is followed; links inside a folder stay links. Errors start with a path.
absl::Status Pack(std::span<const Item> items, const std::filesystem::path& archive);

// Whether Unpack knows the file's format.
bool IsArchive(const std::filesystem::path& path);

// Unpacks a tar or zip file, compressed or not, into a new folder. Nothing is written outside it, and nothing in it is
// open to other users. An error may leave a part behind.
absl::Status Unpack(const std::filesystem::path& archive, const std::filesystem::path& folder, size_t max_bytes);

}  // namespace drpc::archive
