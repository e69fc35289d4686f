#include "trident/own/map_entry.h"

#include "trident/text/message.h"

namespace trident {
namespace {

constexpr size_t kMostKeys = 4096;

using Members = std::vector<std::pair<std::string, Value>>;

// A total may be null, so only the name tells that there is one. A store may reorder the names.
std::optional<Total> TotalIn(ValueView map) {
  for (size_t i = 0; map.type() == Type::kMap && i < map.items().size(); i += 2) {
    if (map.items()[i] == "value") return Total{map.items()[i + 1], map.Find("saved")};
  }
  return std::nullopt;
}

Members MembersOf(const std::optional<Total>& total) {
  Members members;
  if (total) members.emplace_back("value", total->value);
  if (total && !total->saved.is_null()) members.emplace_back("saved", total->saved);
  return members;
}

std::span<const Value> PartOf(std::span<const Value> values, size_t first) {
  return values.subspan(first, std::min(kMostKeys, values.size() - first));
}

// A store that is down is no row's fault, so `on_error` must not skip rows for it.
template <typename Use>
auto UsingStore(std::string_view method, Use use) try {
  return use();
} catch (const Error&) {
  throw;
} catch (...) {
  throw Error(absl::StatusCode::kUnavailable, std::string(CurrentFailure(method).message()));
}

}  // namespace

Stamp Stamp::Of(const BatchInfo& batch) {
  // Every entry holds it, so it is a digest, and small enough to pass through a double.
  constexpr int64_t kPrime = (int64_t{1} << 53) - 111;
  int64_t digest = 0;
  for (const unsigned char byte : batch.writer) digest = (digest * 257 + byte) % kPrime;
  return {digest, static_cast<int64_t>(batch.id)};
}

MapEntry MapEntry::FromValue(ValueView stored) {
  MapEntry entry{.current = TotalIn(stored), .previous = TotalIn(stored.Find("previous"))};
  const ValueView writer = stored.Find("writer");
  const ValueView batch = stored.Find("batch");
  if (writer.type() == Type::kInt && batch.type() == Type::kInt) entry.stamp = {writer.as_int(), batch.as_int()};
  if (!stored.is_null() && !entry.stamp && (!entry.current || !writer.is_null() || !batch.is_null())) {
    throw Error(absl::StatusCode::kDataLoss, Cat("MultiGet gave ", Describe(stored), ", which no map state has put"));
  }
  return entry;
}

Value MapEntry::ToValue() const {
  Members members = MembersOf(current);
  if (stamp) members.insert(members.end(), {{"batch", stamp->batch}, {"writer", stamp->writer}});
  if (previous) members.emplace_back("previous", Value::Map(MembersOf(previous)));
  return Value::Map(members);
}

std::vector<MapEntry> GetEntries(BackingMap& map, std::span<const Value> keys) {
  std::vector<MapEntry> entries;
  entries.reserve(keys.size());
  while (entries.size() < keys.size()) {
    const std::span<const Value> asked = PartOf(keys, entries.size());
    const std::vector<Value> found = UsingStore("MultiGet", [&] { return map.MultiGet(asked); });
    if (found.size() != asked.size()) {
      throw Error(absl::StatusCode::kInternal,
                  Cat("MultiGet gave ", Counted(found.size(), "value"), " for ", Counted(asked.size(), "key")));
    }
    for (const Value& stored : found) entries.push_back(MapEntry::FromValue(stored));
  }
  return entries;
}

void PutEntries(BackingMap& map, std::span<const Value> keys, std::span<const Value> entries) {
  for (size_t first = 0; first < keys.size(); first += kMostKeys) {
    UsingStore("MultiPut", [&] { map.MultiPut(PartOf(keys, first), PartOf(entries, first)); });
  }
}

}  // namespace trident
