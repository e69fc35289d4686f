// The steps that see a whole batch. A Sink takes its rows and a Source gives rows out; grouping and sorting are both.
#pragma once

#include <cstddef>
#include <functional>

#include "trident/internal/kernel.h"

namespace trident {

// What one run keeps for such a step.
class Operator {
 public:
  virtual ~Operator() = default;

  // Readies it for another batch. Only a run that succeeded on its first lane alone is used again.
  virtual void Reset() = 0;
};

// Tasks for any lanes to run, after which Finish is called again unless `progress` is kDone.
struct Work {
  Progress progress = Progress::kDone;
  size_t tasks = 0;
  std::function<void(size_t task, Lane& lane)> task;
};

class Sink : public virtual Operator {
 public:
  // Lanes call this at the same time. Each sees its morsels in rising order.
  virtual void Consume(const Chunk& in, Lane& lane) = 0;

  // For a sink that is planned as in order: called for one morsel at a time, by their numbers.
  virtual void EndMorsel(Lane& /*lane*/) {}

  // Called when all rows are in. `round` counts from 0, and is repeated after kWaiting.
  virtual Work Finish(size_t round, Lane& lane) = 0;
};

class Source : public virtual Operator {
 public:
  // Called before Read, and again after each wave of morsels for as long as HasMore.
  virtual size_t CountMorsels() = 0;
  virtual bool HasMore() { return false; }

  // Lanes call this at the same time. The chunk, of any size, is valid until that lane's next call.
  virtual Chunk Read(size_t morsel, Lane& lane) = 0;
};

}  // namespace trident
