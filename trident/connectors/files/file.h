// The system's files. Everything here throws Error, whose text names the path.
#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace trident::files {

// For the current errno.
[[noreturn]] void ThrowSystemError(std::string_view action, std::string_view path);

// Tells whether a file is the same one, and whether it has been written to.
struct FileState {
  uint64_t inode = 0;
  uint64_t size = 0;
  uint64_t modified = 0;
  mode_t mode = 0;
  bool deleted = false;

  bool regular() const { return S_ISREG(mode); }
  bool operator==(const FileState&) const = default;
};

// Empty if there is no such file.
std::optional<FileState> StateOf(const std::string& path);

class File {
 public:
  // Takes over the descriptor.
  File(int descriptor, std::string path) : descriptor_(descriptor), path_(std::move(path)) {}
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  static std::shared_ptr<File> Open(const std::string& path, int flags);
  // Null if there is no such file.
  static std::shared_ptr<File> OpenIfThere(const std::string& path, int flags);
  static std::shared_ptr<File> Duplicate(int descriptor, std::string name);

  int descriptor() const { return descriptor_; }
  const std::string& path() const { return path_; }
  FileState state() const;
  bool IsAt(const std::string& path) const;

  // Fewer bytes only at the end of the file.
  std::string ReadAt(uint64_t offset, size_t bytes) const;
  void Write(std::string_view bytes) const;
  void Truncate(uint64_t size) const;
  void Sync() const;
  // False if someone else has locked it.
  bool TryLock() const;

 private:
  int descriptor_;
  std::string path_;
};

// "." for a bare name.
std::string FolderOf(std::string_view path);
std::string_view NameOf(std::string_view path);
void MakeFolderOf(const std::string& path);
// Puts the file's name on disk.
void SyncFolderOf(const std::string& path);

struct Match {
  std::string path;
  FileState state;
};

// What a glob matches, in order of the paths' bytes. A pattern that is some file's very name matches just that.
std::vector<Match> Glob(const std::string& pattern);
// The same without folders.
std::vector<Match> MatchingFiles(const std::string& pattern);

// The same in every release, as it is stored.
uint32_t Digest(std::string_view bytes);

}  // namespace trident::files
