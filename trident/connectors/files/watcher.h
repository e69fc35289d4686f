// Says when files change, through inotify. That misses some changes, such as another machine's, and the system allows
// only so many watches, so its owner also looks for itself now and then.
#pragma once

#include <functional>
#include <string>
#include <thread>

#include "trident/connectors/files/file.h"

namespace trident::files {

class Watcher {
 public:
  // `changed` is called on a thread of its own, until the destructor returns.
  explicit Watcher(std::function<void()> changed);
  ~Watcher();

  // For names that come and go in the folders that lead to what the glob may match.
  void WatchFolders(const std::string& pattern) const;
  // For writes to the file, wherever it is moved. Returns a number for Forget.
  int WatchFile(const std::string& path) const;
  void Forget(int watch) const;

 private:
  File events_;
  File stop_;
  std::thread thread_;
};

}  // namespace trident::files
