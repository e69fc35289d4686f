#pragma once

#include <optional>
#include <string>

#include "trident/operators/collect.h"
#include "trident/state/catalog.h"

namespace trident {

struct WriteTarget {
  size_t state;
  // None for a step that writes the state as a whole.
  std::optional<StateShape> shape;
  // Whether the step has work to do even if no rows arrive.
  bool always = false;
};

// Looks the state up, and notes that the plan writes it.
WriteTarget PlanWrite(Graph& graph, const std::string& state, std::optional<StateShape> shape, Names keys = {},
                      Names values = {});
// Adds a state of the stream's own. `name` is in brackets; `kept_by` is all that its entries depend on.
WriteTarget PlanHiddenState(Graph& graph, const std::string& name, StateShape shape, const std::string& kept_by);

// A step that writes a state. It holds its rows, whose first columns are the keys, until all are in; waits for its turn
// at those keys; and only then writes, so that the result is the same at any number of threads.
class StateWrite : public Sink, public ChunkSource {
 public:
  StateWrite(Run& run, std::span<const Type> in, const WriteTarget& target)
      : ChunkSource(run),
        run_(run),
        target_(target),
        types_(in),
        collected_(run, in),
        reader_(run.budget(), run.options().collide_hashes),
        ids_(run.budget()) {}

  void Consume(const Chunk& in, Lane& lane) final { collected_.Append(in, lane); }
  Work Finish(size_t round, Lane& lane) final;
  void Reset() override;

 protected:
  // All the rows that came in.
  Chunk rows() { return collected_.all(); }
  Layer& layer() { return run_.transaction().Write(target_.state, target_.shape.value_or(StateShape())); }

  // Numbers the keys in layer(), where each then has the entry that a write must start from.
  std::span<const uint32_t> Open(const Chunk& keys);

  Run& run_;
  const WriteTarget target_;
  StateReader& reader() { return reader_; }

 private:
  // Called only if there are rows, unless the target says otherwise.
  virtual void Write(Lane& lane) = 0;
  void FetchAhead(const Chunk& keys);

  std::span<const Type> types_;
  Collector collected_;
  StateReader reader_;
  Buffer<uint32_t> ids_;
  std::optional<Picked> fresh_;
  // How many rows have been opened, and how many a shared store has been asked for.
  size_t opened_ = 0;
  size_t fetched_ = 0;
};

}  // namespace trident
