#include "drpc-server/states/stores.h"

#include <algorithm>
#include <set>

#include "trident/state/store.h"
#include "trident/text/message.h"

namespace drpc {

std::shared_ptr<trident::Store> Stores::Of(const std::string& deployment) {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<trident::Store>& store = stores_[deployment];
  if (store != nullptr) return store;
  trident::StoreOptions options{.cache_bytes = cache_bytes_, .collide_hashes = collide_hashes_, .name = deployment};
  if (!dir_.temporary()) {
    options.open_storage = [&dir = dir_, deployment] { return trident::OpenRocksDb(dir.Folder("state") / deployment); };
  }
  return store = trident::NewStore(std::move(options));
}

std::vector<std::string> Stores::Names() {
  std::set<std::string> names;
  if (!dir_.temporary()) {
    for (const std::filesystem::path& folder : std::filesystem::directory_iterator(dir_.Folder("state")))
      names.insert(folder.filename());
  }
  const std::lock_guard lock(mutex_);
  for (const auto& [name, store] : stores_) {
    if (!store->newest()->empty()) names.insert(name);
  }
  return {names.begin(), names.end()};
}

std::shared_ptr<trident::Store> Stores::Find(const std::string& deployment) {
  const std::vector<std::string> names = Names();
  if (std::ranges::count(names, deployment) != 0) return Of(deployment);
  throw trident::Error(absl::StatusCode::kNotFound, "no deployment " + trident::Quote(deployment) + " has any state" +
                                                        trident::Suggest(deployment, names));
}

}  // namespace drpc
