#include "trident/operators/collect.h"

#include <algorithm>

namespace trident {

void Collector::Append(const Chunk& chunk, Lane& lane) {
  Part& part = PartOf(lane.index());
  if (part.segments.empty() || part.segments.back().morsel != lane.morsel()) {
    part.segments.push_back({lane.morsel(), part.rows->size()});
  }
  part.segments.back().rows += chunk.rows;
  part.rows->Append(chunk);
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
  overflow_.take(part.arrivals.Into(part.rows->view(), overflow_.arrival_column));
  held_ -= part.rows->size();
  part.rows = std::make_unique<Rows>(types_, part.budget);
  part.segments.clear();
  part.arrivals.Free();
}

Work Collector::Join() {
  if (spilled_) {
    const std::vector<Part*> parts = parts_.all();
    return {Progress::kMore, parts.size(), [this, parts](size_t task, Lane& /*lane*/) { Spill(*parts[task]); }};
  }
  if (!parts_.spread()) return {Progress::kMore};
  std::vector<bool> with_nulls(types_.size());
  for (Part* part : parts_.all()) {
    const Chunk rows = part->rows->view();
    for (size_t field = 0; field < types_.size(); ++field) {
      if (rows[field].nulls != nullptr) with_nulls[field] = true;
    }
    for (const Segment& segment : part->segments) segments_.emplace_back(segment).part = rows;
  }
  std::ranges::sort(segments_, {}, &Segment::morsel);
  for (Segment& segment : segments_) segment.target = std::exchange(joined_rows_, joined_rows_ + segment.rows);
  CheckRowCount(joined_rows_);

  joined_ = std::make_unique<Columns>(types_, run_.budget());
  for (size_t field = 0; field < types_.size(); ++field) (*joined_)[field].Resize(joined_rows_, with_nulls[field]);
  // Each task has a long stretch to itself, so that lanes do not wait on each other's page faults.
  const size_t tasks = std::min(segments_.size(), 2 * run_.options().threads);
  return {Progress::kMore, tasks, [this, tasks](size_t task, Lane& /*lane*/) {
            for (size_t i = task * segments_.size() / tasks; i < (task + 1) * segments_.size() / tasks; ++i) {
              const Segment& segment = segments_[i];
              for (size_t field = 0; field < types_.size(); ++field) {
                (*joined_)[field].Place(segment.target, segment.part[field].From(segment.first), segment.rows);
              }
            }
          }};
}

Chunk Collector::all() {
  if (joined_ == nullptr) return PartOf(0).rows->view(true);
  if (!segments_.empty()) {
    segments_.clear();
    for (Part* part : parts_.all()) part->rows->DropColumns();
  }
  return {joined_->view(), joined_rows_, true};
}

void Collector::Reset() {
  held_ = 0;
  spilled_ = false;
  if (Part* part = parts_.first()) {
    part->rows->Clear();
    part->segments.clear();
  }
}

}  // namespace trident
