#include "trident/state/store.h"

#include <future>

namespace trident {
namespace {

constexpr StateShape kRecordShape{1, 1};

}  // namespace

absl::Status AwaitCommit(Store& store, Store::Ticket ticket) {
  std::promise<absl::Status> outcome;
  std::future<absl::Status> ended = outcome.get_future();
  store.Await(
      ticket, [outcome = std::move(outcome)](absl::Status status) mutable { outcome.set_value(std::move(status)); },
      true);
  return ended.get();
}

StateSpec RecordsSpec(Keeping keeping, std::shared_ptr<const SharedStore> shared) {
  return {.name = "(records)", .keeping = keeping, .shape = kRecordShape, .shared = std::move(shared)};
}

std::vector<Value> ReadRecords(const StateView& records, std::span<const std::string> names, int64_t now,
                               bool collide) {
  Budget budget;
  Arena arena(budget);
  std::vector<ValueView> keys;
  keys.reserve(names.size());
  for (const std::string& name : names) keys.emplace_back(arena.CopyText(name));
  const Column column{Type::kAny, keys.data()};
  StateReader reader(budget, collide);
  std::vector<Value> values;
  values.reserve(names.size());
  for (const Entry entry : reader.Find(records, {{&column, 1}, keys.size()}, now, arena))
    values.emplace_back(entry.value(0));
  return values;
}

Value ReadRecord(const StateView& records, std::string_view name, int64_t now, bool collide) {
  return ReadRecords(records, std::array{std::string(name)}, now, collide)[0];
}

void ForEachRecord(const StateView& records, std::string_view prefix, bool collide,
                   const std::function<void(std::string_view, ValueView)>& visit) {
  Budget budget;
  ForEachEntry(records, 0, budget, collide, [&](const Chunk& names, std::span<const Entry> entries, auto /*expiries*/) {
    for (size_t row = 0; row < names.rows; ++row) {
      const std::string_view name = names[0][row].text();
      if (name.starts_with(prefix)) visit(name.substr(prefix.size()), entries[row].value(0));
    }
    return true;
  });
}

Changes WriteRecords(Slot records, std::span<const std::pair<std::string, Value>> values, bool collide) {
  const auto layer = std::make_shared<Layer>(kRecordShape);
  Budget budget;
  Keys scratch(budget, collide);
  for (const auto& record : values) {
    const ValueView key = layer->arena().CopyText(record.first);
    const Column column{Type::kAny, &key};
    uint32_t id = 0;
    layer->Insert({{&column, 1}, 1}, scratch, &id);
    if (record.second.is_null()) {
      layer->Delete(id);
    } else {
      layer->Set(id, [&](size_t /*field*/) -> ValueView { return record.second; });
    }
  }
  return {records, false, layer};
}

}  // namespace trident
