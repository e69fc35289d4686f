#include "client/command/watch.h"

#include <sys/stat.h>

#include <array>
#include <chrono>
#include <filesystem>
#include <iostream>
#include <thread>
#include <vector>

#include "trident/topology_file.h"

namespace drpc::command {
namespace {

namespace fs = std::filesystem;

// Paths are looked at rather than notified of, which works the same through renames, links and network mounts.
constexpr std::chrono::milliseconds kInterval(100);

// What any save changes, for each file that exists.
using Stamps = std::map<fs::path, std::array<int64_t, 4>>;

void Stamp(const fs::path& path, Stamps& stamps) {
  struct stat state{};
  if (stat(path.c_str(), &state) != 0 || S_ISDIR(state.st_mode)) return;
  stamps[path] = {static_cast<int64_t>(state.st_ino), state.st_size, state.st_ctim.tv_sec, state.st_ctim.tv_nsec};
}

Stamps StampsOf(const std::vector<fs::path>& paths) {
  Stamps stamps;
  for (const fs::path& path : paths) {
    Stamp(path, stamps);
    std::error_code error;
    for (fs::recursive_directory_iterator entry(path, error); !error && entry != end(entry); entry.increment(error)) {
      Stamp(entry->path(), stamps);
    }
  }
  return stamps;
}

std::vector<fs::path> DataFiles(const Watched& watched) {
  std::vector<fs::path> paths;
  if (watched.topology_file.empty()) return paths;
  const auto file = trident::ReadTopologyFile({.path = watched.topology_file, .arguments = watched.arguments});
  if (!file.ok()) return paths;
  for (const std::string& listed : file->files) paths.push_back(fs::path(watched.topology_file).parent_path() / listed);
  return paths;
}

void AwaitChange(const std::vector<fs::path>& paths, const Stamps& deployed) {
  for (Stamps last = deployed;;) {
    std::this_thread::sleep_for(kInterval);
    Stamps now = StampsOf(paths);
    if (now == last && now != deployed) return;
    last = std::move(now);
  }
}

}  // namespace

void Watch(const Watched& watched, const std::function<void()>& deploy) {
  const fs::path main = watched.topology_file.empty() ? watched.program : watched.topology_file;
  while (true) {
    // Each file is stamped before it is read, so that a save in between is seen as a change.
    Stamps stamps = StampsOf({main});
    std::vector<fs::path> paths = DataFiles(watched);
    stamps.merge(StampsOf(paths));
    paths.push_back(main);
    deploy();
    std::cerr << "watching for changes; Ctrl-C stops\n";
    AwaitChange(paths, stamps);
  }
}

}  // namespace drpc::command
