#include "trident/connectors/files/file.h"

#include <fcntl.h>
#include <glob.h>
#include <poll.h>
#include <sys/file.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <span>
#include <system_error>

#include "trident/text/message.h"

namespace trident::files {
namespace {

FileState ToState(const struct stat& info) {
  return {info.st_ino, static_cast<uint64_t>(info.st_size),
          static_cast<uint64_t>(info.st_mtim.tv_sec) * 1'000'000'000 + info.st_mtim.tv_nsec, info.st_mode,
          info.st_nlink == 0};
}

bool IsMissing(int error) { return error == ENOENT || error == ENOTDIR; }

}  // namespace

void ThrowSystemError(std::string_view action, std::string_view path) {
  const int error = errno;
  throw Error(absl::ErrnoToStatusCode(error),
              Cat(path, ": cannot ", action, ": ", std::generic_category().message(error)));
}

std::optional<FileState> StateOf(const std::string& path) {
  struct stat info{};
  if (stat(path.c_str(), &info) == 0) return ToState(info);
  if (!IsMissing(errno)) ThrowSystemError("open", path);
  return std::nullopt;
}

File::~File() { close(descriptor_); }

std::shared_ptr<File> File::OpenIfThere(const std::string& path, int flags) {
  const int descriptor = open(path.c_str(), flags | O_CLOEXEC | O_NOCTTY, 0666);
  if (descriptor >= 0) return std::make_shared<File>(descriptor, path);
  if (!IsMissing(errno)) ThrowSystemError("open", path);
  return nullptr;
}

std::shared_ptr<File> File::Open(const std::string& path, int flags) {
  std::shared_ptr<File> file = OpenIfThere(path, flags);
  if (file == nullptr) ThrowSystemError("open", path);
  return file;
}

std::shared_ptr<File> File::Duplicate(int descriptor, std::string name) {
  const int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, 3);
  if (copy < 0) ThrowSystemError("open", name);
  return std::make_shared<File>(copy, std::move(name));
}

FileState File::state() const {
  struct stat info{};
  if (fstat(descriptor_, &info) != 0) ThrowSystemError("examine", path_);
  return ToState(info);
}

std::string File::ReadAt(uint64_t offset, size_t bytes) const {
  std::string content(bytes, '\0');
  const ssize_t size = pread(descriptor_, content.data(), bytes, offset);
  if (size < 0) ThrowSystemError("read", path_);
  content.resize(size);
  return content;
}

void File::Write(std::string_view bytes) const {
  while (!bytes.empty()) {
    if (const ssize_t size = write(descriptor_, bytes.data(), bytes.size()); size >= 0) {
      bytes.remove_prefix(size);
    } else if (errno == EAGAIN) {
      pollfd room{descriptor_, POLLOUT};
      poll(&room, 1, -1);
    } else if (errno != EINTR) {
      ThrowSystemError("write", path_);
    }
  }
}

void File::Truncate(uint64_t size) const {
  if (ftruncate(descriptor_, size) != 0) ThrowSystemError("shorten", path_);
}

void File::Sync() const {
  if (fsync(descriptor_) != 0) ThrowSystemError("sync", path_);
}

bool File::TryLock() const {
  if (flock(descriptor_, LOCK_EX | LOCK_NB) == 0) return true;
  if (errno != EWOULDBLOCK) ThrowSystemError("lock", path_);
  return false;
}

bool File::IsAt(const std::string& path) const {
  const std::optional<FileState> there = StateOf(path);
  return there && there->inode == state().inode;
}

std::string FolderOf(std::string_view path) {
  const size_t slash = path.rfind('/');
  return slash == std::string_view::npos ? "." : std::string(path.substr(0, std::max<size_t>(slash, 1)));
}

std::string_view NameOf(std::string_view path) { return path.substr(path.rfind('/') + 1); }

void MakeFolderOf(const std::string& path) {
  const std::string folder = FolderOf(path);
  if (folder == path || StateOf(folder)) return;
  MakeFolderOf(folder);
  if (mkdir(folder.c_str(), 0777) != 0 && errno != EEXIST) ThrowSystemError("make the folder", folder);
  SyncFolderOf(folder);
}

void SyncFolderOf(const std::string& path) { File::Open(FolderOf(path), O_RDONLY | O_DIRECTORY)->Sync(); }

std::vector<Match> Glob(const std::string& pattern) {
  if (const std::optional<FileState> state = StateOf(pattern)) return {{pattern, *state}};
  glob_t found{};
  const std::unique_ptr<glob_t, void (*)(glob_t*)> freed(&found, globfree);
  const auto is_fatal = [](const char* /*folder*/, int error) { return static_cast<int>(!IsMissing(error)); };
  const int result = glob(pattern.c_str(), GLOB_BRACE | GLOB_NOSORT, is_fatal, &found);
  if (result != 0 && result != GLOB_NOMATCH) ThrowSystemError("list", pattern);
  std::vector<std::string> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  std::ranges::sort(paths);
  paths.erase(std::unique(paths.begin(), paths.end()), paths.end());
  std::vector<Match> matches;
  for (std::string& path : paths) {
    if (const std::optional<FileState> state = StateOf(path)) matches.push_back({std::move(path), *state});
  }
  return matches;
}

std::vector<Match> MatchingFiles(const std::string& pattern) {
  std::vector<Match> matches = Glob(pattern);
  if (matches.size() == 1 && matches[0].path == pattern && S_ISDIR(matches[0].state.mode)) {
    throw Error(Cat(pattern, ": this is a folder; to read its files, end `path` with /*"));
  }
  std::erase_if(matches, [](const Match& match) { return S_ISDIR(match.state.mode); });
  return matches;
}

uint32_t Digest(std::string_view bytes) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

}  // namespace trident::files
