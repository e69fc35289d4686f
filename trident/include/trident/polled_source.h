// A source made of one function, which reads on from a position. source.h has the whole interface.
#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <vector>

#include "trident/source.h"

namespace trident {

struct Fetched {
  // One that does not fit the schema is a bad row, for the stream's `on_error`.
  std::vector<Row> rows;
  // Where to go on after them. It is not used if it is empty.
  std::string position;
};

struct PolledSourceOptions {
  // With kIdentical, a position must always be followed by the same rows. A batch is then replayed by fetching as many.
  Replays replays = Replays::kOpaque;
  // Whether it ends with the first fetch that finds nothing.
  bool finite = false;
  // How long to wait after such a fetch otherwise.
  std::chrono::milliseconds poll_every{10};
  // Told each position once it is on disk, in order and on any thread. A crash may leave some untold.
  std::function<void(const std::string& position)> committed;
};

// Gives up to `max_rows` of the rows that follow `position`, which is empty at the start. It does not wait for rows.
using Fetch = std::function<Fetched(const std::string& position, size_t max_rows)>;

// The stored position belongs to `name`: a source with another starts anew. Each run of the stream copies `fetch`.
SourceSpec PolledSource(const std::string& name, Schema schema, Fetch fetch, PolledSourceOptions options = {});

}  // namespace trident
