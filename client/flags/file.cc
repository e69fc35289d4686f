#include "client/flags/file.h"

#include <sys/stat.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>

#include "trident/column.h"

namespace drpc::flags {

absl::StatusOr<std::string> ReadFile(const std::string& path, size_t max_bytes) {
  const std::unique_ptr<FILE, int (*)(FILE*)> opened(path == "-" ? nullptr : std::fopen(path.c_str(), "rb"),
                                                     std::fclose);
  FILE* file = path == "-" ? stdin : opened.get();
  struct stat info{};
  if (file == nullptr || fstat(fileno(file), &info) != 0) return absl::ErrnoToStatus(errno, path);

  const auto too_long = [&] {
    return absl::InvalidArgumentError(path + ": over the limit of " + std::to_string(max_bytes) + " bytes");
  };
  if (static_cast<size_t>(info.st_size) > max_bytes) return too_long();
  std::string content;
  content.reserve(info.st_size + trident::kTextPadding);
  std::array<char, 65'536> block{};
  while (std::feof(file) == 0) {
    const size_t size = std::fread(block.data(), 1, block.size(), file);
    if (std::ferror(file) != 0) return absl::ErrnoToStatus(errno, path);
    if (content.size() + size > max_bytes) return too_long();
    content.append(block.data(), size);
  }
  return content;
}

}  // namespace drpc::flags
