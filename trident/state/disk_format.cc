#include "trident/state/disk_format.h"

#include "trident/data/codec.h"

namespace trident::disk {
namespace {

void WriteId(uint32_t id, std::string& out) {
  for (size_t byte = kIdBytes; byte-- > 0;) out.push_back(static_cast<char>(id >> 8 * byte));
}

}  // namespace

std::pair<std::string, std::string> RangeOf(uint32_t id) {
  std::pair<std::string, std::string> range;
  WriteId(id, range.first);
  WriteId(id + 1, range.second);
  return range;
}

void WriteKey(uint32_t id, Tuple key, std::string& out) {
  WriteId(id, out);
  for (size_t field = 0; field < key.size(); ++field) trident::WriteKey(key[field], out);
}

void WriteEntry(Entry entry, StateShape shape, int64_t expiry, std::string& out) {
  WriteVarint(expiry, out);
  WriteValue(entry.saved(), out);
  for (size_t field = 0; field < shape.value_fields; ++field) WriteValue(entry.value(field), out);
}

void ReadKey(std::string_view key, Columns& fields, Arena& arena) {
  key.remove_prefix(kIdBytes);
  for (size_t field = 0; field < fields.width(); ++field) fields[field].Add(ReadValue(key, arena));
}

int64_t ExpiryOf(std::string_view value) { return static_cast<int64_t>(ReadVarint(value)); }

Entry ReadEntry(std::string_view value, StateShape shape, Arena& arena) {
  ReadVarint(value);
  const std::span<ValueView> cells = arena.AllocateItems(1 + shape.value_fields);
  for (ValueView& cell : cells) cell = ReadValue(value, arena);
  return Entry(cells.data());
}

}  // namespace trident::disk
