#include "client/worker/state_wire.h"

#include <vector>

#include "trident/error.h"
#include "trident/state/disk_format.h"

namespace drpc::wire {
namespace {

namespace disk = trident::disk;

constexpr size_t kKeysAtOnce = 1024;

[[noreturn]] void Malformed() { throw trident::Error("a state's entries are cut short"); }

}  // namespace

v1::StateKind ToKind(const trident::StateSpec& spec) {
  v1::StateKind kind;
  kind.set_name(spec.name);
  kind.set_memory(spec.keeping == trident::Keeping::kMemory);
  if (spec.shape) {
    kind.mutable_shape()->set_key_fields(spec.shape->key_fields);
    kind.mutable_shape()->set_value_fields(spec.shape->value_fields);
  }
  *kind.mutable_key_names() = {spec.key_names.begin(), spec.key_names.end()};
  *kind.mutable_kept_by() = {spec.kept_by.begin(), spec.kept_by.end()};
  *kind.mutable_value_names() = {spec.value_names.begin(), spec.value_names.end()};
  if (spec.shared != nullptr) {
    kind.mutable_shared()->set_type(spec.shared->type);
    kind.mutable_shared()->set_url(spec.shared->url);
    kind.mutable_shared()->set_name(spec.shared->name);
  }
  return kind;
}

trident::StateSpec FromKind(const v1::StateKind& kind) {
  trident::StateSpec spec{.name = kind.name(),
                          .keeping = kind.memory() ? trident::Keeping::kMemory : trident::Keeping::kDurable,
                          .key_names = {kind.key_names().begin(), kind.key_names().end()},
                          .kept_by = {kind.kept_by().begin(), kind.kept_by().end()},
                          .value_names = {kind.value_names().begin(), kind.value_names().end()}};
  if (kind.has_shape()) spec.shape = {kind.shape().key_fields(), kind.shape().value_fields()};
  return spec;
}

void AddEntry(uint32_t state, trident::Tuple key, trident::Entry entry, trident::StateShape shape, int64_t expiry,
              std::string& items) {
  std::string item;
  disk::WriteKey(state, key, item);
  AddItem(item, items);
  item.clear();
  if (entry.present()) disk::WriteEntry(entry, shape, expiry, item);
  AddItem(item, items);
}

void TakeKey(std::string_view& items, trident::Columns& keys) {
  const std::string_view key = TakeItem(items);
  if (key.size() < sizeof(uint32_t)) Malformed();
  disk::ReadKey(key, keys, keys.arena());
}

std::string ToItems(const trident::Layer& layer) {
  std::string items;
  trident::ForEachChange(0, layer, [&](std::string_view key, std::string_view entry) {
    AddItem(key, items);
    AddItem(entry, items);
  });
  return items;
}

std::shared_ptr<trident::Layer> ToLayer(std::string_view items, trident::StateShape shape, bool collide) {
  if (items.empty()) return nullptr;
  auto layer = std::make_shared<trident::Layer>(shape);
  trident::Budget budget;
  trident::Keys scratch(budget, collide);
  trident::Columns keys(std::vector(shape.key_fields, trident::Type::kAny), budget);
  std::vector<std::string_view> values;
  std::vector<uint32_t> ids;
  while (!items.empty()) {
    keys.Clear();
    values.clear();
    while (!items.empty() && values.size() < kKeysAtOnce) {
      TakeKey(items, keys);
      values.push_back(TakeItem(items));
    }
    ids.resize(values.size());
    layer->Insert({keys.view(), values.size()}, scratch, ids.data());
    for (size_t row = 0; row < values.size(); ++row) {
      if (values[row].empty()) continue;
      const trident::Entry entry = disk::ReadEntry(values[row], shape, keys.arena());
      layer->Set(ids[row], [&](size_t field) { return entry.value(field); }, entry.saved());
      layer->ExpireAt(ids[row], disk::ExpiryOf(values[row]));
    }
  }
  layer->Seal();
  return layer;
}

}  // namespace drpc::wire
