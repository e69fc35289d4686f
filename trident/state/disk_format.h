// A state's entries as the keys and values of a Storage. docs/state.md has the format, which no release may change.
#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "trident/state/layer.h"

namespace trident::disk {

// A key starts with its state's id.
inline constexpr size_t kIdBytes = 4;

// The keys of the state with that id: the first, and the one after the last.
std::pair<std::string, std::string> RangeOf(uint32_t id);

void WriteKey(uint32_t id, Tuple key, std::string& out);
void WriteEntry(Entry entry, StateShape shape, int64_t expiry, std::string& out);

// Appends a value to each column, with its content in `arena`.
void ReadKey(std::string_view key, Columns& fields, Arena& arena);
int64_t ExpiryOf(std::string_view value);
Entry ReadEntry(std::string_view value, StateShape shape, Arena& arena);

}  // namespace trident::disk
