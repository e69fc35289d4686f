#include "client/files/file.h"

#include <sys/resource.h>
#include <sys/stat.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <memory>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "trident/column.h"

namespace drpc::files {

absl::StatusOr<std::string> Read(const std::string& path, size_t max_bytes) {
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

absl::StatusOr<std::string> ReadToken(const std::string& path) {
  constexpr size_t kLongestToken = 4096;
  const absl::StatusOr<std::string> text = Read(path, kLongestToken);
  if (!text.ok()) return absl::InvalidArgumentError(text.status().message());
  const absl::string_view token = absl::StripAsciiWhitespace(absl::StripPrefix(*text, "\xEF\xBB\xBF"));
  if (token.empty()) return absl::InvalidArgumentError(path + ": the file holds no token");
  return std::string(token);
}

std::filesystem::path DefaultDataDir() {
  const auto variable = [](const char* name) {
    const char* value = std::getenv(name);
    return std::filesystem::path(value == nullptr ? "" : value);
  };
  if (const auto state = variable("XDG_STATE_HOME"); state.is_absolute()) return state / "drpc";
  const auto home = variable("HOME");
  return home.empty() ? home : home / ".local/state/drpc";
}

void RaiseOpenFileLimit() {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
}

}  // namespace drpc::files
