#pragma once

#include <array>
#include <utility>

#include "trident/streams.h"

namespace trident {

// Every count, with the name that a stream's record stores it under. A job's history stores them in this order.
inline constexpr auto kCounts = std::to_array<std::pair<const char*, uint64_t StreamCounts::*>>({
    {"batches", &StreamCounts::batches},
    {"read", &StreamCounts::read},
    {"written", &StreamCounts::written},
    {"filtered", &StreamCounts::filtered},
    {"skipped", &StreamCounts::skipped},
    {"late", &StreamCounts::late},
});

inline void AddCounts(StreamCounts& all, const StreamCounts& more) {
  for (const auto& [name, count] : kCounts) all.*count += more.*count;
}

}  // namespace trident
