// Calls over time.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "drpc-server/gateway/call_counts.h"

namespace drpc {

// Keeps a point for each recent step of time in which there were calls. Times are Unix seconds.
class CallHistory {
 public:
  struct Scale {
    int64_t step;
    int64_t span;
  };
  static constexpr Scale kBySecond{1, 300};
  static constexpr Scale kByMinute{60, int64_t{6} * 3600};

  // By the start of each step.
  using Points = std::map<int64_t, CallCounts>;

  explicit CallHistory(Scale scale) : scale_(scale) {}

  void Add(int64_t time, const CallCounts& counts);
  // Adds those that are within the span.
  void AddTo(Points& points, int64_t now) const;

 private:
  struct Point {
    int64_t time;
    // Most cells are 0, and are left out.
    std::vector<std::pair<uint8_t, uint64_t>> cells;

    void AddTo(CallCounts& counts) const;
  };

  bool Holds(const Point& point, int64_t now) const { return point.time <= now && point.time > now - scale_.span; }

  Scale scale_;
  std::vector<Point> points_;
};

}  // namespace drpc
