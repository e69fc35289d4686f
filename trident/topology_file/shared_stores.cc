#include "trident/topology_file/shared_stores.h"

#include <array>

#include "trident/text/message.h"

namespace trident {
namespace {

struct SharedStoreType {
  std::string_view name;
  std::shared_ptr<const SharedStore> (*make)(std::string url, std::string name);
};

constexpr std::array kTypes = {
    SharedStoreType{"redis", RedisStore},
    SharedStoreType{"postgres", PostgresStore},
};

}  // namespace

std::vector<std::string> SharedStoreTypes() {
  std::vector<std::string> names;
  names.reserve(kTypes.size());
  for (const SharedStoreType& type : kTypes) names.emplace_back(type.name);
  return names;
}

std::shared_ptr<const SharedStore> SharedStoreOf(const std::string& type, const std::string& url,
                                                 const std::string& name) {
  for (const SharedStoreType& known : kTypes) {
    if (known.name == type) return known.make(url, name);
  }
  throw Error(Cat("a shared store's type is one of ", Listed(SharedStoreTypes())));
}

}  // namespace trident
