#include "trident/execution/lane.h"

#include <algorithm>

#include "trident/execution/run.h"

namespace trident {
namespace {

// Some tens of microseconds.
constexpr size_t kInlineWork = 12'000;
constexpr auto kTimeSlice = std::chrono::milliseconds(2);

// A row counts as 1, and so do 8 bytes of its text.
size_t Weight(const Chunk& chunk) {
  size_t bytes = 0;
  for (const Column& column : chunk.columns) {
    if (column.is_numbers()) continue;
    for (const ValueView value : std::span(column.views(), chunk.rows)) {
      bytes += value.has_items() ? value.items().size_bytes() : value.text().size();
    }
  }
  return chunk.rows + bytes / 8;
}

}  // namespace

struct Lane::Stage {
  Stage(const Step& planned, Run& run)
      : step(planned),
        in_columns(step.in_types.size()),
        columns(step.carried_types.size() + step.made_types.size()),
        gathered(step.carried_types, run.budget()) {}

  void Begin(size_t first, size_t last) {
    offset = first;
    end = last;
    next_edge = step.edges.size();
  }

  // Makes the next chunk for the children.
  void Slice(size_t most) {
    const size_t count = std::min(most, end - offset);
    size_t field = 0;
    for (; field < gathered.width(); ++field) {
      const Column& carried = (*rows.parent)[rows.edge->carried[field]];
      if (rows.origins == nullptr) {
        columns[field] = carried.From(offset);
      } else {
        gathered[field].Clear();
        gathered[field].Gather(carried, {rows.origins + offset, count});
        columns[field] = gathered[field].view();
      }
    }
    for (const Column& made : rows.made.columns) columns[field++] = made.From(offset);
    chunk = {columns, count, rows.made.lasting};
    offset += count;
    next_edge = 0;
  }

  const Step& step;
  std::unique_ptr<Kernel> kernel;
  std::unique_ptr<Output> out;

  std::vector<Column> in_columns;
  Chunk in;
  bool unfinished = false;  // Whether the kernel has more to make of `in`.

  Produced rows;
  size_t offset = 0;
  size_t end = 0;

  std::vector<Column> columns;
  Columns gathered;
  Chunk chunk;
  size_t next_edge = 0;
};

Lane::Lane(Run& run, size_t index)
    : run_(run), index_(index), stages_(run.program().steps.size()), tally_(run.program().meter) {
  // Only a large input has further lanes, and they serve one run.
  if (index != 0) tally_.Join(run.options().metrics || run.call().profile != nullptr);
}

Lane::~Lane() = default;

Waker Lane::waker() { return run_.WakerOf(*this); }

void Lane::Dismantle() {
  stack_.clear();
  // A step may still be reading the rows of an earlier one.
  while (!stages_.empty()) stages_.pop_back();
}

void Lane::Enter(Place place) {
  place_ = place;
  work_ = 0;
  if (place == Place::kPool) slice_ends_ = Clock::now() + kTimeSlice;
  if (!step_waits_) tally_.Resume();
}

void Lane::Leave(Halt halt) {
  if (halt != Halt::kEnded) tally_.TimeAll(at_);
  tally_.Lap(at_);
  // A further lane with no rows in hand waits for its turn, which is no step's doing.
  step_waits_ = halt == Halt::kWaiting && (index_ == 0 || !stack_.empty());
}

bool Lane::Spend(size_t work) {
  run_.CheckStop();
  if (place_ == Place::kInline) return (work_ += work) <= kInlineWork;
  if (place_ == Place::kPool && work_ > kInlineWork) {
    work_ = 0;
    if (Clock::now() > slice_ends_) return false;
  }
  work_ += work;
  if (work_ > kInlineWork) tally_.TimeAll(at_);
  return true;
}

size_t Lane::WorkOf(const Chunk& chunk, size_t cost) const {
  return cost * (place_ == Place::kInline ? Weight(chunk) : chunk.rows);
}

Lane::Stage& Lane::StageOf(NodeId node) {
  if (stages_[node] == nullptr) [[unlikely]] {
    stages_[node] = std::make_unique<Stage>(run_.program().steps[node], run_);
  }
  return *stages_[node];
}

void Lane::Open(const Produced& rows, size_t first, size_t end) {
  Stage& stage = StageOf(rows.node);
  stage.rows = rows;
  stage.Begin(first, end);
  stack_.push_back(&stage);
}

Halt Lane::Drain() {
  while (!stack_.empty()) {
    Stage& stage = *stack_.back();
    if (stage.next_edge < stage.step.edges.size()) {
      if (!Feed(stage)) return Halt::kYield;
    } else if (stage.offset < stage.end) {
      stage.Slice(run_.options().chunk_rows);
      tally_.AddRows(stage.rows.node, stage.chunk.rows);
    } else if (stage.unfinished) {
      if (const Halt halt = Produce(stage); halt != Halt::kEnded) return halt;
    } else {
      stack_.pop_back();
    }
  }
  return Halt::kEnded;
}

bool Lane::Feed(Stage& parent) {
  const Edge& edge = parent.step.edges[parent.next_edge];
  At(edge.to);
  Stage& child = StageOf(edge.to);
  for (size_t i = 0; i < edge.args.size(); ++i) child.in_columns[i] = parent.chunk[edge.args[i]];
  child.in = {child.in_columns, parent.chunk.rows, parent.chunk.lasting};
  const Node& node = child.step.node;
  if (node.role == Role::kSink) {
    if (!Spend(WorkOf(child.in, node.function.cost))) return false;
    run_.sink(node.slot).Consume(child.in, *this);
  } else {
    // Merges of forks multiply rows without any other step having to run.
    if (node.role == Role::kMerge && !Spend(child.in.rows)) return false;
    child.rows = {edge.to, child.in, nullptr, &parent.chunk, &edge};
    child.unfinished = node.role == Role::kKernel;
    child.Begin(0, child.unfinished ? 0 : child.in.rows);
    stack_.push_back(&child);
  }
  ++parent.next_edge;
  return true;
}

Halt Lane::Produce(Stage& stage) {
  At(stage.rows.node);
  const BoundFunction& function = stage.step.node.function;
  if (!Spend(WorkOf(stage.in, function.cost))) return Halt::kYield;
  const EngineOptions& options = run_.options();
  // The first lane lets a step that multiplies rows make enough of them to share out.
  const bool may_spread = index_ == 0 && options.threads > 1 && function.shape == Shape::kMany;
  if (stage.kernel == nullptr) [[unlikely]] {
    stage.kernel = function.make(*this);
    stage.out = run_.NewOutput(stage.step.made_types);
  }
  Output& out = *stage.out;
  const bool widen = may_spread && place_ != Place::kInline;
  out.Clear(widen ? 4 * options.threads * options.morsel_rows : options.chunk_rows);
  const Progress progress = stage.kernel->Process(stage.in, out);
  if (progress == Progress::kWaiting) return Halt::kWaiting;
  stage.unfinished = progress == Progress::kMore;

  const size_t rows = function.shape == Shape::kOneToOne ? stage.in.rows : out.origins().size();
  if (stage.step.node.counted) run_.stream_batch()->filtered += stage.in.rows - rows;
  const bool in_place = function.shape != Shape::kMany && rows == stage.in.rows;
  stage.rows.made = {out.view(), rows, stage.in.lasting && out.arena().used() == 0};
  stage.rows.origins = in_place ? nullptr : out.origins().data();
  stage.Begin(0, rows);

  if (may_spread && rows > 1) {
    const size_t weight = rows >= 2 * options.morsel_rows ? rows : Weight(stage.rows.made);
    if (weight >= 2 * options.morsel_rows) {
      spread_ = stage.rows;
      spread_rows_ = std::max<size_t>(rows * options.morsel_rows / weight, 1);
      stage.offset = stage.end;
      return Halt::kFork;
    }
  }
  return Halt::kEnded;
}

bool Lane::Park() {
  Sleep expected = Sleep::kAwake;
  if (sleep_.compare_exchange_strong(expected, Sleep::kParked)) return true;
  sleep_.exchange(Sleep::kAwake);
  return false;
}

bool Lane::Wake() { return sleep_.exchange(Sleep::kWoken) == Sleep::kParked; }

}  // namespace trident
