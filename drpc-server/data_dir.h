// The folder in which a server keeps what outlasts it.
#pragma once

#include <filesystem>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace drpc {

// Held by one server at a time. Safe to share between threads. Its methods throw std::filesystem::filesystem_error.
class DataDir {
 public:
  // Makes the folder if it is missing, closes it to other users, and checks its format. For an empty path it uses a
  // temporary folder, which is made on first use, never synced, and removed with this.
  static absl::StatusOr<std::unique_ptr<DataDir>> Open(const std::filesystem::path& path);
  ~DataDir();

  bool temporary() const { return lock_ < 0; }

  // A folder inside it, which is made if it is missing.
  std::filesystem::path Folder(const std::string& name);

  // These are on disk when they return. Write replaces a file in one step, and gives it mode 0600.
  void Write(const std::filesystem::path& file, std::string_view content) const;
  void Remove(const std::filesystem::path& file) const;
  void Sync(const std::filesystem::path& path) const;
  void SyncTree(const std::filesystem::path& folder) const;

  // The one that is stored, which is made at first use.
  absl::StatusOr<std::string> AdminToken() const;

 private:
  DataDir() = default;

  absl::Status Take();

  std::filesystem::path path_;
  int lock_ = -1;
  std::mutex mutex_;
};

}  // namespace drpc
