// Each deployment's store, which outlives its versions and its removal.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "drpc-server/data_dir.h"
#include "trident/store.h"

namespace drpc {

// Safe to share between threads. Methods throw as DataDir's do.
class Stores {
 public:
  Stores(DataDir& dir, size_t cache_bytes, bool collide_hashes)
      : dir_(dir), cache_bytes_(cache_bytes), collide_hashes_(collide_hashes) {}

  // It touches no disk until a durable state is used.
  std::shared_ptr<trident::Store> Of(const std::string& deployment);
  // The deployments, present or not, that have any state.
  std::vector<std::string> Names();
  // The store of one of those. Throws trident::Error for any other.
  std::shared_ptr<trident::Store> Find(const std::string& deployment);

 private:
  DataDir& dir_;
  size_t cache_bytes_;
  bool collide_hashes_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<trident::Store>> stores_;
};

}  // namespace drpc
