#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "trident/functions/separators.h"

namespace trident {

// Tells whether a text has a run of characters that belong to given classes in turn. It keeps a bit for each place that
// a match may have reached, so it takes 64 bytes at a time, and never branches on them or goes back.
struct ClassChain {
  static constexpr size_t kMostLinks = 64;

  enum class Times : uint8_t { kOnce, kAtMostOnce, kAny };

  // A class of bytes.
  struct Link {
    // Only its bitmap counts.
    Separators ascii;
    // Whether it has the bytes that begin any other character, and those that continue one.
    bool beginning = false;
    bool continuing = false;
    Times times = Times::kOnce;
  };

  // `text` is padded. Some link must be needed once.
  bool IsIn(std::string_view text) const;

  std::vector<Link> links;
  bool from_start = false;
  bool to_end = false;
};

}  // namespace trident
