#pragma once

#include <random>
#include <string>

namespace trident {

// 96 random bits, for a name that nothing else has.
inline std::string RandomName() {
  std::random_device random;
  return std::to_string(random()) + "-" + std::to_string(random()) + "-" + std::to_string(random());
}

}  // namespace trident
