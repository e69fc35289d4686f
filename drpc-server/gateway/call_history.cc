#include "drpc-server/gateway/call_history.h"

namespace drpc {

void CallHistory::Point::AddTo(CallCounts& counts) const {
  for (const auto& [cell, count] : cells) counts.cells[cell] += count;
}

void CallHistory::Add(int64_t time, const CallCounts& counts) {
  // This also drops those that lie ahead, after the clock has been set back.
  std::erase_if(points_, [&](const Point& point) { return !Holds(point, time); });
  Point point{time - time % scale_.step};
  CallCounts sum = counts;
  if (!points_.empty() && points_.back().time == point.time) {
    points_.back().AddTo(sum);
    points_.pop_back();
  }
  for (size_t cell = 0; cell < sum.cells.size(); ++cell) {
    if (sum.cells[cell] != 0) point.cells.emplace_back(cell, sum.cells[cell]);
  }
  point.cells.shrink_to_fit();
  if (!point.cells.empty()) points_.push_back(std::move(point));
}

void CallHistory::AddTo(Points& points, int64_t now) const {
  for (const Point& point : points_) {
    if (Holds(point, now)) point.AddTo(points[point.time]);
  }
}

}  // namespace drpc
