// A compiled stream, look-up table or job step.
#pragma once

#include <optional>
#include <string>

#include "trident/plan/stream_parts.h"
#include "trident/source.h"
#include "trident/state/catalog.h"
#include "trident/streams.h"

namespace trident {

class FusedPlan;

struct StreamPlan : StreamParts {
  // Checks that the guarantee can be kept, and chooses where the position and the open windows are. Throws Error.
  void Settle(StateCatalog& states);

  bool pushed() const { return source.open == nullptr; }

  // Where it was written, for errors.
  std::string place;
  SourceSpec source;
  StreamOptions options;
  const FusedPlan* plan = nullptr;

  // The states that hold its record, and the ids of recent pushes.
  size_t records = 0;
  std::optional<size_t> push_ids;
  // Whether a sink commits by itself, and must not be ahead of the record by more than one batch.
  bool commits_outside = false;
  // If its record may be in a shared store: the state of the records that are this server's alone.
  std::optional<size_t> own_records;
};

// A sink, or the dead letters, that only one server can go on with, such as a file. Null if there is none.
const SinkSpec* OwnOutputOf(const StreamPlan& plan);

// The first sink that would keep rows which came twice, or null.
const SinkSpec* LastingSinkOf(const StreamPlan& plan);

}  // namespace trident
