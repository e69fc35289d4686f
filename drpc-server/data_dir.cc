#include "drpc-server/data_dir.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "absl/cleanup/cleanup.h"
#include "client/files/file.h"
#include "drpc-server/gateway/secret.h"
#include "trident/text.h"

namespace drpc {
namespace {

namespace fs = std::filesystem;

constexpr const char* kFormatFile = "format";
constexpr std::string_view kFormat = "drpc 1";

template <typename Result>
Result Checked(Result result, const fs::path& path) {
  if (result < 0) throw fs::filesystem_error("", path, std::error_code(errno, std::generic_category()));
  return result;
}

}  // namespace

absl::StatusOr<std::unique_ptr<DataDir>> DataDir::Open(const fs::path& path) {
  std::unique_ptr<DataDir> dir(new DataDir);
  if (path.empty()) return dir;
  absl::Status taken;
  try {
    fs::create_directories(path);
    dir->path_ = fs::canonical(path);
    taken = dir->Take();
  } catch (const fs::filesystem_error& error) {
    taken = absl::FailedPreconditionError(error.code().message());
  }
  if (taken.ok()) return dir;
  dir->path_.clear();
  return absl::Status(taken.code(),
                      "cannot use " + path.string() + " as the data folder: " + std::string(taken.message()));
}

absl::Status DataDir::Take() {
  // Such as /tmp, which mode 0700 would take away from everyone else.
  if ((fs::status(path_).permissions() & fs::perms::sticky_bit) != fs::perms::none) {
    return absl::FailedPreconditionError("it is shared between users; name a folder inside it");
  }
  lock_ = Checked(open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC), path_);
  if (flock(lock_, LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) Checked(-1, path_);
    return absl::UnavailableError("another server is using it; give each its own --data-dir");
  }
  if (fs::exists(path_ / kFormatFile)) {
    const std::string format = files::ReadToken(path_ / kFormatFile).value_or("");
    if (format != kFormat) {
      return absl::FailedPreconditionError("its format is " + trident::Quote(format) + ", and this server reads " +
                                           trident::Quote(kFormat));
    }
  } else {
    // The server removes what it does not know from its own folders.
    for (const char* own : {"deployments", "versions", "logs", "state", "dead-letters"}) {
      if (!fs::exists(path_ / own)) continue;
      return absl::FailedPreconditionError("it holds " + trident::Quote(own) + " but no file " +
                                           trident::Quote(kFormatFile) + ", so it is not a server's");
    }
    Write(path_ / kFormatFile, std::string(kFormat) + '\n');
    Sync(path_.parent_path());
  }
  fs::permissions(path_, fs::perms::owner_all);
  return absl::OkStatus();
}

DataDir::~DataDir() {
  std::error_code ignored;
  if (!temporary()) {
    close(lock_);
  } else if (!path_.empty()) {
    fs::remove_all(path_, ignored);
  }
}

fs::path DataDir::Folder(const std::string& name) {
  const std::lock_guard lock(mutex_);
  if (path_.empty()) {
    std::string pattern = fs::temp_directory_path() / "drpc-XXXXXX";
    Checked(mkdtemp(pattern.data()) == nullptr ? -1 : 0, pattern);
    path_ = pattern;
  }
  if (fs::create_directory(path_ / name)) Sync(path_);
  return path_ / name;
}

void DataDir::Sync(const fs::path& path) const {
  if (temporary()) return;
  const int file = Checked(open(path.c_str(), O_RDONLY | O_CLOEXEC), path);
  const absl::Cleanup closer = [file] { close(file); };
  Checked(fsync(file), path);
}

void DataDir::Write(const fs::path& file, std::string_view content) const {
  const fs::path draft = fs::path(file) += ".new";
  const int out = Checked(open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600), file);
  const absl::Cleanup closer = [out] { close(out); };
  while (!content.empty()) content.remove_prefix(Checked(write(out, content.data(), content.size()), file));
  if (!temporary()) Checked(fsync(out), file);
  fs::rename(draft, file);
  Sync(file.parent_path());
}

void DataDir::Remove(const fs::path& file) const {
  if (fs::remove(file)) Sync(file.parent_path());
}

void DataDir::SyncTree(const fs::path& folder) const {
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (!entry.is_symlink()) Sync(entry.path());
  }
  Sync(folder);
  Sync(folder.parent_path());
}

absl::StatusOr<std::string> DataDir::AdminToken() const try {
  if (temporary()) return NewSecret();
  const fs::path file = path_ / files::kAdminTokenFile;
  if (!fs::exists(file)) Write(file, NewSecret() + '\n');
  return files::ReadToken(file);
} catch (const fs::filesystem_error& error) {
  return absl::FailedPreconditionError(error.path1().string() + ": " + error.code().message());
}

}  // namespace drpc
