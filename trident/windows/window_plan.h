// A window step as it is planned. Rows are first aggregated into panes: spans of time, or of a group's row numbers,
// that no window divides. Open panes are the entries of a hidden state, and a window is its panes combined.
#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "trident/operators/groups.h"
#include "trident/operators/state_write.h"
#include "trident/topology.h"

namespace trident {

// Far from every time, and from overflow.
inline constexpr int64_t kBeforeAll = std::numeric_limits<int64_t>::min() / 4;
inline constexpr int64_t kAfterAll = std::numeric_limits<int64_t>::max() / 4;

inline int64_t RoundDown(int64_t value, int64_t unit) { return value - ((value % unit) + unit) % unit; }

struct WindowPlan {
  enum class Time : uint8_t { kEvent, kArrival, kCount };

  // The end of the first window that ends after `time`, and of the last that starts no later.
  int64_t FirstEnd(int64_t time) const { return RoundDown(time - end_offset, slide) + end_offset + slide; }
  int64_t LastEnd(int64_t time) const { return FirstEnd(time + size) - slide; }
  // Whether every window that would hold it has closed.
  bool IsLate(int64_t time, int64_t watermark) const {
    return sessions ? time + pane <= watermark : LastEnd(time) <= watermark && LastEnd(time) > time;
  }

  size_t arity() const { return key_types.size(); }

  Time time = Time::kEvent;
  // A session's gap is its pane.
  bool sessions = false;
  int64_t size = 0;
  int64_t slide = 1;
  int64_t pane = 1;
  // Every end is this much more than a multiple of `slide`.
  int64_t end_offset = 0;
  // None in a job, where no window closes before the end.
  std::optional<int64_t> lateness;
  std::optional<int64_t> idle;
  bool published = false;

  std::vector<Type> key_types;
  // The aggregators, each of which combines and saves, by a window's number.
  Grouping members;
  // Whether each batch's part of a pane is an entry of its own, as rewriting it would cost more as it grows.
  bool parts = false;

  // Keyed by the group, the pane and the part. The values are the least and the greatest time, and what each saved.
  WriteTarget panes;
  WriteTarget clock;
};

// The one entry of a window's clock.
struct WindowClock {
  static constexpr StateShape kShape{0, 6};

  // How far one partition of a divided stream has got.
  struct Mark {
    int64_t time = kBeforeAll;
    // The greatest time that any had seen when the clock showed `noted`.
    int64_t newest = kBeforeAll;
    int64_t noted = kBeforeAll;
  };

  static WindowClock Of(const StateView& state, Run& run);
  void Write(Layer& layer, Run& run) const;

  // Windows that end no later than this have closed.
  int64_t watermark = kBeforeAll;
  // The greatest time seen.
  int64_t newest = kBeforeAll;
  // There is nothing to do until the watermark reaches this.
  int64_t due = kAfterAll;
  // Of all who share the window: when one last had rows, and the number of their batches.
  int64_t idle_since = kBeforeAll;
  int64_t batches = 0;
  std::vector<Mark> marks;
};

// members.cc. An aggregator that combines and saves: this one, or else one that holds rows for it until the end.
BoundAggregator MadeCombinable(BoundAggregator aggregator, std::vector<Type> inputs, bool& holds_rows);
// Gives the least and the greatest of an int field.
BoundAggregator Span();

// times.cc. Each adds columns, which have no names, after those of `flow`: the row's time, and then its pane.
Flow AddEventTime(Graph& graph, const Flow& flow, const std::string& field);
Flow AddArrivalTime(Graph& graph, const Flow& flow, const std::shared_ptr<const WindowPlan>& plan);
Flow AddRowNumber(Graph& graph, const Flow& flow, const Flow& keys, const WriteTarget& counts);
Flow AddPane(Graph& graph, const Flow& timed, int64_t pane);
// Keeps the rows of `timed` that are late, or those that are not and counts the others.
Flow AddLateFilter(Graph& graph, Flow timed, const std::shared_ptr<const WindowPlan>& plan, bool keep_late);

// close.cc. From the batch's panes to the windows that close: the keys, the start, the end and the results.
Flow AddClosing(Graph& graph, const Flow& panes, std::string label, const std::shared_ptr<const WindowPlan>& plan);

// publish.cc
Flow AddPublishing(Graph& graph, const Flow& windows, const std::string& state,
                   const std::shared_ptr<const WindowPlan>& plan);

}  // namespace trident
