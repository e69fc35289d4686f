// Preloaded into a server, it makes the disk full for as long as the file $DRPC_FULL_DISK exists. A limit on the size
// of files would give another error, which RocksDB treats in another way, and a small file system would need a mount.
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

namespace {

const char* const kSwitch = [] {
  unsetenv("LD_PRELOAD");
  return getenv("DRPC_FULL_DISK");
}();

ssize_t Write(int call, int file, auto... arguments) {
  struct stat state{};
  if (kSwitch == nullptr || file <= STDERR_FILENO || fstat(file, &state) != 0 || !S_ISREG(state.st_mode) ||
      access(kSwitch, F_OK) != 0) {
    return syscall(call, file, arguments...);
  }
  errno = ENOSPC;
  return -1;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's are reserved.
ssize_t write(int file, const void* bytes, size_t size) { return Write(SYS_write, file, bytes, size); }
ssize_t writev(int file, const iovec* pieces, int count) { return Write(SYS_writev, file, pieces, count); }
ssize_t pwrite(int file, const void* bytes, size_t size, off_t at) {
  return Write(SYS_pwrite64, file, bytes, size, at);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
