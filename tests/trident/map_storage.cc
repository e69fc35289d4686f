#include "tests/trident/map_storage.h"

namespace trident::testing {
namespace {

class MapMoment final : public Storage::Moment {
 public:
  explicit MapMoment(std::shared_ptr<const Entries> map) : map_(std::move(map)) {}

  void Get(std::span<const std::string_view> keys,
           const std::function<void(size_t, std::string_view)>& found) const override {
    for (size_t i = 0; i < keys.size(); ++i) {
      if (const auto entry = map_->find(keys[i]); entry != map_->end()) found(i, entry->second);
    }
  }

  void Scan(std::string_view first, std::string_view end,
            const std::function<bool(std::string_view, std::string_view)>& visit) const override {
    auto entry = map_->lower_bound(first);
    while (entry != map_->end() && entry->first < end && visit(entry->first, entry->second)) ++entry;
  }

 private:
  std::shared_ptr<const Entries> map_;
};

}  // namespace

std::shared_ptr<const Storage::Moment> MomentOf(std::shared_ptr<const Entries> entries) {
  return std::make_shared<MapMoment>(std::move(entries));
}

std::shared_ptr<const Entries> Changed(Entries entries, std::span<const std::pair<std::string, std::string>> ranges,
                                       std::span<const Storage::Change> changes) {
  for (const auto& [first, end] : ranges) entries.erase(entries.lower_bound(first), entries.lower_bound(end));
  for (const auto& [key, value] : changes) {
    entries.erase(std::string(key));
    if (value) entries.emplace(key, *value);
  }
  return std::make_shared<Entries>(std::move(entries));
}

}  // namespace trident::testing
