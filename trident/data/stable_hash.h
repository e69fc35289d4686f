#pragma once

#include <cstdint>
#include <string_view>

namespace trident {

// FNV-1a, which is the same in every process. Callers can choose keys that collide, so it is not for tables of entries.
// `hash` is that of the bytes before these.
inline uint64_t StableHash(std::string_view bytes, uint64_t hash = 0xCBF29CE484222325) {
  for (const char byte : bytes) hash = (hash ^ static_cast<uint8_t>(byte)) * 0x100000001B3;
  return hash;
}

}  // namespace trident
