// The two halves of a step that holds rows: taking them in from any lanes, and giving them out again.
#pragma once

#include <span>
#include <vector>

#include "trident/data/rows.h"
#include "trident/execution/run.h"

namespace trident {

// Puts the rows that lanes give it back in the order of their morsels.
class Collector {
 public:
  // `types` outlives it.
  Collector(Run& run, std::span<const Type> types) : run_(run), types_(types), parts_(run) {}

  void Append(const Chunk& chunk, Lane& lane);

  // When all rows are in. Its tasks must have run before `all`.
  Work Join();
  Chunk all();

  void Reset();

 private:
  struct Segment {
    uint32_t morsel;
    size_t first;
    size_t rows;
    Chunk part;
    size_t target;
  };
  struct Part {
    Part(std::span<const Type> types, Budget& budget) : rows(types, budget), segments(budget) {}

    Rows rows;
    Buffer<Segment> segments;
  };

  Part& PartOf(size_t lane) { return parts_.Get(lane, types_, run_.budget()); }

  Run& run_;
  std::span<const Type> types_;
  PerLane<Part> parts_;
  std::vector<Segment> segments_;
  std::unique_ptr<Columns> joined_;
  size_t joined_rows_ = 0;
};

inline size_t CountMorselsOf(size_t rows, size_t morsel_rows) { return (rows + morsel_rows - 1) / morsel_rows; }

// Gives out the rows of one chunk that lasts as long as the batch.
class ChunkSource : public Source {
 public:
  explicit ChunkSource(Run& run) : morsel_rows_(run.options().morsel_rows), slicers_(run) {}

  size_t CountMorsels() final {
    rows_ = Results();
    return CountMorselsOf(rows_.rows, morsel_rows_);
  }

  Chunk Read(size_t morsel, Lane& lane) final {
    if (rows_.rows <= morsel_rows_) return rows_;
    return slicers_.Get(lane.index())(rows_, morsel * morsel_rows_, morsel_rows_);
  }

 private:
  virtual Chunk Results() = 0;

  size_t morsel_rows_;
  PerLane<Slicer> slicers_;
  Chunk rows_;
};

// Some rows of a chunk, picked by a lane.
struct Picked {
  Picked(std::span<const Type> types, Budget& budget) : rows(types, budget), ids(budget) {}

  // The rows `ids`, valid until the next call.
  Chunk From(const Chunk& all) {
    rows.Clear();
    rows.Append(all, ids);
    return rows.view();
  }

  Rows rows;
  Buffer<uint32_t> ids;
};

// Calls `use(slice, first_row)` for each chunk-sized part of `rows`, unless the run is stopped.
template <typename Use>
void ForEachSlice(Run& run, const Chunk& rows, Use use) {
  Slicer slicer;
  const size_t step = run.options().chunk_rows;
  for (size_t first = 0; first < rows.rows; first += step) {
    run.CheckStop();
    use(rows.rows <= step ? rows : slicer(rows, first, step), first);
  }
}

}  // namespace trident
