#pragma once

#include <chrono>
#include <functional>

namespace trident {

// Asked now and then while something waits: whether to stop waiting.
using GiveUp = std::function<bool()>;

// How long a shared store is waited for by those who have no deadline of their own.
inline constexpr std::chrono::milliseconds kPatience(30'000);

inline GiveUp After(std::chrono::milliseconds patience) {
  return [end = std::chrono::steady_clock::now() + patience] { return std::chrono::steady_clock::now() >= end; };
}

}  // namespace trident
