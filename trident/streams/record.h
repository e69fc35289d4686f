// What a stream stores of itself with each batch. docs/state.md has the format; any change needs a new number.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "trident/streams.h"

namespace trident {

// Why the rows with these numbers in a batch are left out of it.
using Skips = std::map<uint32_t, std::string>;

struct StreamRecord {
  // A batch that a sink outside may already have, so it must come again just as it was.
  struct Intent {
    // None for a batch of no rows, or of a source that cannot replay.
    std::optional<std::string> range;
    bool tick = false;
    bool last = false;
    int64_t now = 0;
    int64_t idle_since = 0;
    Skips skips;
  };

  // Its name among the records starts with this.
  static constexpr std::string_view kPrefix = "stream ";

  static StreamRecord FromValue(ValueView value);
  Value ToValue() const;

  std::string source_type;
  std::string source;
  std::string position;
  // Random, and the same for as long as the record lasts.
  std::string writer;
  // What each sink saved, by its name.
  std::map<std::string, std::string> sinks;
  // The names of the states that it has fed, hidden ones too.
  std::vector<std::string> targets;
  StreamCounts counts;
  int64_t time = 0;
  bool job = false;
  bool ended = false;
  std::optional<Intent> intent;
};

}  // namespace trident
