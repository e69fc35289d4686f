// The panes that a batch looks at when windows close, by group and in order of time.
#pragma once

#include <span>

#include "trident/data/rows.h"
#include "trident/windows/window_plan.h"

namespace trident {

// The columns of a pane after its group's keys. What each aggregator saved follows.
enum PaneField : uint8_t { kPaneStart, kPaneLeast, kPaneGreatest, kPaneSaved };

class Panes {
 public:
  struct Pane {
    int64_t start;
    // The batch's own are numbered first, and then those that were stored.
    uint32_t row;
  };
  struct Window {
    int64_t start;
    int64_t end;
    std::span<const Pane> panes;
  };

  // `own` lasts as long as the batch.
  Panes(const WindowPlan& plan, Run& run, const Chunk& own);

  // One of these adds the stored panes: all, or those of the count windows that the batch's rows fill.
  void AddAll(const StateView& state);
  void AddFilled(const StateView& state);
  // Afterwards windows close that end after `before` and no later than `after`. Count windows have their own limits,
  // unless `after` is kAfterAll.
  void Arrange(int64_t before, int64_t after);

  size_t groups() const { return table_.size(); }
  const Key* keys() const { return table_.keys(); }
  std::span<const Pane> Of(size_t first_group, size_t end_group) const {
    return {&panes_[starts_[first_group]], &panes_[starts_[end_group]]};
  }
  bool stored(const Pane& pane) const { return pane.row >= own_.rows; }
  ValueView at(const Pane& pane, size_t field) const {
    return stored(pane) ? stored_[plan_.arity() + field][pane.row - own_.rows] : own_[plan_.arity() + field][pane.row];
  }
  // A group's panes lie far apart, as they arrive by time.
  [[gnu::always_inline]] void Prefetch(const Pane& pane, size_t field) const {
    if (!stored(pane)) __builtin_prefetch(own_[plan_.arity() + field].From(pane.row).data);
  }
  // The keys under which the stored ones are, by `row - own.rows`.
  Chunk stored_keys() { return stored_keys_.view(); }

  void AddClosed(size_t group, std::vector<Window>& windows) const;
  // How many of the group's panes no open window needs. Lowers `due` to when the others next matter.
  size_t CountSpent(size_t group, int64_t& due) const;

 private:
  struct Limits {
    int64_t before;
    int64_t after;
  };

  void Number(const Chunk& keys);
  void Keep(const Chunk& keys, std::span<const Entry> entries);
  Limits LimitsOf(size_t group) const;
  // The first session of `panes`.
  Window SessionOf(std::span<const Pane> panes) const;

  const WindowPlan& plan_;
  Run& run_;
  Chunk own_;
  Rows stored_keys_;
  Columns stored_columns_;
  Chunk stored_;
  Keys scratch_;
  KeyTable table_;
  Buffer<uint32_t> groups_;  // Of each row.
  Buffer<Limits> counts_;    // For count windows: of each group that the batch has.
  Buffer<Pane> panes_;
  Buffer<uint32_t> starts_;
  Limits limits_{};
};

}  // namespace trident
