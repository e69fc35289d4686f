#include "trident/connectors/files/watcher.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <unistd.h>

#include <array>

namespace trident::files {

Watcher::Watcher(std::function<void()> changed)
    : events_(inotify_init1(IN_CLOEXEC | IN_NONBLOCK), "inotify"), stop_(eventfd(0, EFD_CLOEXEC), "eventfd") {
  if (events_.descriptor() < 0 || stop_.descriptor() < 0) return;
  thread_ = std::thread([this, changed = std::move(changed)] {
    std::array<pollfd, 2> waits = {{{events_.descriptor(), POLLIN}, {stop_.descriptor(), POLLIN}}};
    std::array<char, 4096> ignored;
    while (poll(waits.data(), waits.size(), -1) < 0 || waits[1].revents == 0) {
      if (read(events_.descriptor(), ignored.data(), ignored.size()) > 0) changed();
    }
  });
}

Watcher::~Watcher() {
  if (!thread_.joinable()) return;
  eventfd_write(stop_.descriptor(), 1);
  thread_.join();
}

void Watcher::WatchFolders(const std::string& pattern) const {
  // The nearest folder that exists is where the next one will appear. Where a glob names them, more may appear anyway.
  for (std::string folders = FolderOf(pattern);; folders = FolderOf(folders)) {
    const std::vector<Match> matches = Glob(folders);
    for (const Match& folder : matches) {
      inotify_add_watch(events_.descriptor(), folder.path.c_str(), IN_CREATE | IN_DELETE | IN_MOVE | IN_ONLYDIR);
    }
    if ((!matches.empty() && matches[0].path == folders) || folders == FolderOf(folders)) return;
  }
}

int Watcher::WatchFile(const std::string& path) const {
  return inotify_add_watch(events_.descriptor(), path.c_str(), IN_MODIFY);
}

void Watcher::Forget(int watch) const { inotify_rm_watch(events_.descriptor(), watch); }

}  // namespace trident::files
