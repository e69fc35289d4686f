#include "trident/data/content.h"

#include <algorithm>
#include <utility>

namespace trident {
namespace {

size_t RoundUp(size_t bytes) { return (bytes + 7) & ~size_t{7}; }

class Copier {
 public:
  explicit Copier(char* memory) : next_(memory) {}

  ValueView Copy(ValueView value) {
    if (value.has_text()) {
      char* start = Take(value.text().size());
      const std::string_view text(start, std::ranges::copy(value.text(), start).out);
      return value.type() == Type::kString ? ValueView(text) : ValueView(Bytes{text});
    }
    if (!value.has_items()) return value;
    const std::span items(reinterpret_cast<ValueView*>(Take(value.items().size_bytes())), value.items().size());
    std::ranges::transform(value.items(), items.begin(), [this](ValueView item) { return Copy(item); });
    return value.type() == Type::kList ? ValueView::List(items) : ValueView::Map(items);
  }

 private:
  char* Take(size_t bytes) { return std::exchange(next_, next_ + RoundUp(bytes)); }

  char* next_;
};

}  // namespace

size_t ContentBytes(ValueView value) {
  if (value.has_text()) return RoundUp(value.text().size());
  if (!value.has_items()) return 0;
  size_t bytes = value.items().size_bytes();
  for (const ValueView item : value.items()) bytes += ContentBytes(item);
  return bytes;
}

ValueView CopyContent(ValueView value, char* memory) { return Copier(memory).Copy(value); }

std::vector<ValueView> SortedEntries(ValueView map) {
  std::vector<const ValueView*> keys;
  for (size_t i = 0; i < map.items().size(); i += 2) keys.push_back(&map.items()[i]);
  std::ranges::sort(keys, {}, [](const ValueView* key) { return std::pair(key->text(), key); });
  std::vector<ValueView> items;
  for (const ValueView* key : keys) items.insert(items.end(), key, key + 2);
  return items;
}

}  // namespace trident
