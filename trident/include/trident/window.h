// How the rows of a stream are gathered into windows.
#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <string>
#include <variant>

namespace trident {

struct WindowOptions {
  // A duration, or a number of rows of each group.
  using Extent = std::variant<std::monostate, std::chrono::milliseconds, size_t>;

  // Without `slide`, windows tumble.
  Extent size;
  Extent slide;
  // In place of `size`: a session ends once its group has had no row for this long.
  std::optional<std::chrono::milliseconds> gap;

  // A field of epoch milliseconds or ISO 8601 text. Without it, a row's time is its arrival.
  std::string time;
  // A window closes once a row this long after its end has been seen. A stream must state it, if it has `time`.
  std::optional<std::chrono::milliseconds> lateness;
  // After this long without rows, the stream's time moves on with the clock.
  std::optional<std::chrono::milliseconds> idle;

  // The name of a state that keeps each group's latest window.
  std::string state;
};

}  // namespace trident
