#include "trident/state/items.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "trident/data/codec.h"
#include "trident/error.h"
#include "trident/state/disk_format.h"

namespace trident {

void AddItem(std::string_view item, std::string& items) {
  WriteVarint(item.size(), items);
  items += item;
}

std::string_view TakeItem(std::string_view& items) {
  const uint64_t size = ReadVarint(items);
  if (size > items.size()) throw Error("a state's entries are cut short");
  return std::exchange(items, items.substr(size)).substr(0, size);
}

void ForEachChange(uint32_t id, const Layer& layer,
                   const std::function<void(std::string_view, std::string_view)>& visit) {
  constexpr size_t kAtOnce = 1024;
  Budget budget;
  Columns keys(std::vector(layer.shape().key_fields, Type::kAny), budget);
  std::vector<uint32_t> ids;
  std::string key;
  std::string entry;
  for (size_t first = 0; first < layer.size(); first += ids.size()) {
    ids.resize(std::min(kAtOnce, layer.size() - first));
    std::iota(ids.begin(), ids.end(), first);
    keys.Clear();
    DecodeKeys(layer.keys().keys(), ids, keys.width(), keys);
    const std::span<const Column> columns = keys.view();
    for (size_t row = 0; const uint32_t place : ids) {
      key.clear();
      entry.clear();
      disk::WriteKey(id, Tuple(columns, row++), key);
      if (layer.at(place).present()) disk::WriteEntry(layer.at(place), layer.shape(), layer.expiry(place), entry);
      visit(key, entry);
    }
  }
}

}  // namespace trident
