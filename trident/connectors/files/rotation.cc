#include "trident/connectors/files/rotation.h"

#include <filesystem>
#include <tuple>

#include "trident/connectors/files/codecs.h"

namespace trident::files {
namespace {

constexpr std::string_view kStamp = "0123456789.-_";

bool IsStamp(std::string_view text) {
  return text.find_first_of(".-_") == 0 &&
         (text.find_first_not_of(kStamp) == std::string_view::npos || text == ".old" || text == ".bak");
}

std::string_view WithoutStamp(std::string_view path) {
  path = WithoutCompression(path);
  const size_t stamp = path.find_first_of(".-_", path.find_last_not_of(kStamp) + 1);
  return path.substr(0, stamp);
}

// As Java's loggers name them.
bool IsStampedBeforeExtension(std::string_view path, std::string_view original) {
  path = WithoutCompression(path);
  const size_t dot = original.rfind('.');
  return dot != std::string_view::npos && path.size() > original.size() && path.starts_with(original.substr(0, dot)) &&
         path.ends_with(original.substr(dot)) && IsStamp(path.substr(dot, path.size() - original.size()));
}

}  // namespace

bool IsNamedAfter(std::string_view path, std::string_view original) {
  if (path.size() <= original.size() || !path.starts_with(original)) return false;
  const std::string_view added = WithoutCompression(path.substr(original.size()));
  return added.empty() || IsStamp(added);
}

bool AreGenerations(std::string_view path, std::string_view other) {
  return IsNamedAfter(path, other) || IsStampedBeforeExtension(path, other) ||
         WithoutStamp(path) == WithoutStamp(other);
}

std::vector<Match> FilesBeside(const std::string& path) {
  std::vector<Match> files;
  std::error_code unreadable;
  const std::string folder = path.substr(0, path.size() - NameOf(path).size());
  for (const auto& entry : std::filesystem::directory_iterator(FolderOf(path), unreadable)) {
    if (!entry.is_regular_file(unreadable)) continue;
    std::string other = folder + entry.path().filename().string();
    if (const std::optional<FileState> state = StateOf(other)) {
      files.push_back({std::move(other), *state});
    }
  }
  // A higher number is older.
  std::ranges::sort(files, [](const Match& a, const Match& b) {
    return std::tie(a.state.modified, b.path) < std::tie(b.state.modified, a.path);
  });
  return files;
}

}  // namespace trident::files
