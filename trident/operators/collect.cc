#include "trident/operators/collect.h"

#include <algorithm>

namespace trident {

namespace {

// The columns `picks` of `chunk`, or all if there are none.
Chunk Picking(const Chunk& chunk, std::span<const uint32_t> picks, std::vector<Column>& columns) {
  if (picks.empty()) return chunk;
  columns.clear();
  for (const uint32_t pick : picks) columns.push_back(chunk[pick]);
  return {columns, chunk.rows, chunk.lasting};
}

}  // namespace

std::span<const uint32_t> OriginsOf(const Program& program, size_t slot) {
  for (const Step& step : program.steps) {
    for (const Edge& edge : step.edges) {
      if (const Node& to = program.steps[edge.to].node; to.role == Role::kSink && to.slot == slot) return edge.args;
    }
  }
  return {};
}

Collector::Collector(Run& run, std::span<const Type> types, std::span<const uint32_t> origins)
    : run_(run), parts_(run) {
  budget_.Attach(run.budget());
  if (origins.empty()) types_.assign(types.begin(), types.end());
  for (uint32_t column = 0; column < origins.size(); ++column) {
    const size_t first = std::ranges::find(origins, origins[column]) - origins.begin();
    places_.push_back(first < column ? places_[first] : types_.size());
    if (first < column) continue;
    held_columns_.push_back(column);
    types_.push_back(types[column]);
  }
}

void Collector::Append(const Chunk& chunk, Lane& lane) {
  Part& part = PartOf(lane.index());
  if (part.segments.empty() || part.segments.back().morsel != lane.morsel()) {
    part.segments.push_back({lane.morsel(), part.rows->size()});
  }
  part.segments.back().rows += chunk.rows;
  part.rows->Append(Picking(chunk, held_columns_, part.columns));
  if (!overflow_.take) return;
  held_ += chunk.rows;
  if (MustSpill(part)) Spill(part);
}

bool Collector::MustSpill(const Part& part) {
  // Joining the parts copies them. A lane with few of the rows leaves the spilling to the others.
  const size_t used = budget_.used();
  return 3 * (2 * used + held_ * overflow_.row_bytes) > 2 * (FreeMemory(run_) + used) &&
         2 * (run_.options().threads + 1) * part.rows->size() >= held_;
}

void Collector::Spill(Part& part) {
  spilled_ = true;
  for (const Segment& segment : part.segments) part.arrivals.Add(segment.morsel, segment.rows);
  overflow_.take(part.arrivals.Into(Picking(part.rows->view(), places_, part.columns), overflow_.arrival_column));
  held_ -= part.rows->size();
  part.rows = std::make_unique<Rows>(types_, part.budget);
  part.segments.clear();
  part.arrivals.Free();
}

void Collector::Order() {
  const size_t most = run_.options().morsel_rows;
  const auto add = [&](Part& part) {
    const Chunk rows = part.rows->view(true);
    for (const Segment& segment : part.segments) {
      for (size_t done = 0; done < segment.rows; done += most) {
        segments_.push_back({segment.morsel, segment.first + done, std::min(most, segment.rows - done), rows});
      }
    }
  };
  if (!parts_.spread()) return add(PartOf(0));
  for (Part* part : parts_.all()) add(*part);
  std::ranges::sort(segments_, {}, [](const Segment& segment) { return std::pair(segment.morsel, segment.first); });
}

size_t Collector::CountPieces() {
  Order();
  return segments_.size();
}

Chunk Collector::Piece(size_t piece, Slicer& slicer) const {
  const Segment& segment = segments_[piece];
  return slicer(segment.part, segment.first, segment.rows);
}

Work Collector::Join(size_t columns) {
  const bool begun = std::exchange(join_begun_, true);
  if (spilled_ || !parts_.spread()) columns_joined_ = types_.size();
  if (spilled_) {
    const std::vector<Part*> parts = parts_.all();
    return {Progress::kMore, parts.size(), [this, parts](size_t task, Lane& /*lane*/) { Spill(*parts[task]); }};
  }
  if (!parts_.spread()) return {Progress::kMore};
  if (!begun) {
    Order();
    for (Segment& segment : segments_) segment.target = std::exchange(joined_rows_, joined_rows_ + segment.rows);
    CheckRowCount(joined_rows_);
    joined_ = std::make_unique<Columns>(types_, run_.budget());
  }
  DropJoined();
  const size_t first = columns_joined_;
  columns_joined_ = std::min(first + columns, types_.size());
  for (size_t field = first; field < columns_joined_; ++field) {
    const auto has_nulls = [field](const Segment& segment) { return segment.part[field].nulls != nullptr; };
    (*joined_)[field].Resize(joined_rows_, std::ranges::any_of(segments_, has_nulls));
  }
  // Each task has a long stretch to itself, so that lanes do not wait on each other's page faults.
  const size_t tasks = std::min(segments_.size(), 2 * run_.options().threads);
  return {Progress::kMore, tasks, [this, tasks, first](size_t task, Lane& /*lane*/) {
            for (size_t i = task * segments_.size() / tasks; i < (task + 1) * segments_.size() / tasks; ++i) {
              const Segment& segment = segments_[i];
              for (size_t field = first; field < columns_joined_; ++field) {
                (*joined_)[field].Place(segment.target, segment.part[field].From(segment.first), segment.rows);
              }
            }
          }};
}

void Collector::DropJoined() {
  for (Part* part : parts_.all()) {
    for (size_t field = 0; field < columns_joined_; ++field) part->rows->DropColumn(field);
  }
}

Chunk Collector::all() {
  if (joined_ == nullptr) return Picking(PartOf(0).rows->view(true), places_, shown_);
  DropJoined();
  return Picking({joined_->view(), joined_rows_, true}, places_, shown_);
}

void Collector::Reset() {
  held_ = 0;
  spilled_ = false;
  segments_.clear();
  join_begun_ = false;
  columns_joined_ = 0;
  if (Part* part = parts_.first()) {
    part->rows->Clear();
    part->segments.clear();
  }
}

}  // namespace trident
