// Values as bytes that outlive the process. docs/state.md has the format, which no release may change.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "trident/internal/memory.h"

namespace trident {

void WriteVarint(uint64_t number, std::string& out);
void WriteValue(ValueView value, std::string& out);
// Gives the same bytes for values that are equal as keys.
void WriteKey(ValueView value, std::string& out);

// These take what they read off the front of `bytes`, and throw DATA_LOSS if it is not what was written.
uint64_t ReadVarint(std::string_view& bytes);
ValueView ReadValue(std::string_view& bytes, Arena& arena);

std::string Encode(ValueView value);
Value Decode(std::string_view bytes);

}  // namespace trident
