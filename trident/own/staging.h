// A step that works out a batch's changes to a store outside, and makes them when the batch commits.
#pragma once

#include <functional>
#include <string>

#include "trident/operators/collect.h"
#include "trident/plan/graph.h"

namespace trident {

struct Attempt : BatchInfo {
  // Whether the store may have some of an earlier attempt at this batch.
  bool maybe_repeated = false;
  // As in SinkContext.
  bool durable = false;
};

class Staging : public Sink, public ChunkSource {
 public:
  struct Place {
    Run& run;
    std::span<const Type> in;
    std::span<const Type> out;
    size_t sink;
  };

  explicit Staging(const Place& place)
      : ChunkSource(place.run),
        run_(place.run),
        sink_(place.sink),
        collected_(run_, place.in),
        results_(place.out, run_.budget()) {}

  void Consume(const Chunk& in, Lane& lane) final { collected_.Append(in, lane); }
  Work Finish(size_t round, Lane& lane) final;
  void Reset() override;

 protected:
  // Copies a row that goes on.
  void Emit(std::span<const ValueView> row);

  Run& run_;

 private:
  // Gets all of a batch's rows, and returns what makes the changes, or null. The arguments outlive that.
  virtual std::function<void()> Stage(const Attempt& attempt, const Chunk& rows) = 0;

  Chunk Results() final { return {results_.view(), emitted_, true}; }

  size_t sink_;
  Attempt attempt_;
  Collector collected_;
  Columns results_;
  size_t emitted_ = 0;
};

struct StagingStep {
  std::string description;
  Delivery delivery;
  std::vector<Type> types;
  std::function<std::unique_ptr<Operator>(const Staging::Place&)> make;
  // Whether the partitions of a job's step may each run it.
  bool divides = true;
};

// The step takes all of `in.ids`. The result has the ids of what it emits, and no names.
Flow AddStaging(Graph& graph, const Flow& in, const StagingStep& step);

}  // namespace trident
