// The two halves of a step that holds rows: taking them in from any lanes, and giving them out again.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "trident/data/rows.h"
#include "trident/execution/run.h"
#include "trident/operators/spill/spool.h"

namespace trident {

// Puts the rows that lanes give it back in the order of their morsels.
class Collector {
 public:
  // Columns with equal `origins`, if those are given, are the same, and are held once.
  Collector(Run& run, std::span<const Type> types, std::span<const uint32_t> origins = {});

  // Where rows go, from any lanes, once they would not all fit in memory. In the end that takes all of them.
  struct Overflow {
    // What the step needs for each row beside its values, were it to stay in memory.
    size_t row_bytes;
    // Where `take` gets a further column, from Arrivals.
    size_t arrival_column;
    std::function<void(const Chunk& rows)> take;
  };
  void SpillTo(Overflow overflow) { overflow_ = std::move(overflow); }
  bool spilled() const { return spilled_; }

  void Append(const Chunk& chunk, Lane& lane);

  // When all rows are in. Its tasks must have run before `all`.
  Work Join() { return Join(types_.size()); }
  // The same a few columns at a time, which then take each other's memory. Repeat it until `joined`.
  Work JoinSome() { return Join(types_.size() / 8 + 1); }
  bool joined() const { return columns_joined_ >= types_.size() && join_begun_; }
  Chunk all();

  // In place of those, for a step that only reads the rows in order: nothing is copied. Each piece is a morsel. It must
  // have no `origins`.
  size_t CountPieces();
  Chunk Piece(size_t piece, Slicer& slicer) const;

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
    Part(std::span<const Type> types, Budget& whole)
        : rows(std::make_unique<Rows>(types, budget)), segments(budget), arrivals(whole) {
      budget.Attach(whole);
    }

    Budget budget;
    std::unique_ptr<Rows> rows;
    Buffer<Segment> segments;
    Arrivals arrivals;
    std::vector<Column> columns;
  };

  Part& PartOf(size_t lane) { return parts_.Get(lane, types_, budget_); }
  // Lists all segments in order, cut to the size of morsels.
  void Order();
  Work Join(size_t columns);
  // Frees the lanes' copies of the columns that have been joined.
  void DropJoined();
  bool MustSpill(const Part& part);
  void Spill(Part& part);

  Run& run_;
  std::vector<Type> types_;  // Of the columns that are held.
  // If any are the same: the columns that are held, and the place of each column among those.
  std::vector<uint32_t> held_columns_;
  std::vector<uint32_t> places_;
  std::vector<Column> shown_;
  Budget budget_;
  Overflow overflow_{};
  std::atomic<size_t> held_ = 0;  // Counted only if it may spill.
  std::atomic<bool> spilled_ = false;
  PerLane<Part> parts_;
  std::vector<Segment> segments_;
  std::unique_ptr<Columns> joined_;
  size_t joined_rows_ = 0;
  bool join_begun_ = false;
  size_t columns_joined_ = 0;
};

// For each column that the sink in `slot` takes, where it comes from.
std::span<const uint32_t> OriginsOf(const Program& program, size_t slot);

inline size_t CountMorselsOf(size_t rows, size_t morsel_rows) { return (rows + morsel_rows - 1) / morsel_rows; }

// Gives out the rows of one chunk that lasts as long as the batch.
class ChunkSource : public Source {
 public:
  explicit ChunkSource(Run& run) : morsel_rows_(run.options().morsel_rows), slicers_(run) {}

  size_t CountMorsels() override {
    rows_ = Results();
    return CountMorselsOf(rows_.rows, morsel_rows_);
  }

  Chunk Read(size_t morsel, Lane& lane) override {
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
