#include "trident/windows/panes.h"

#include <algorithm>
#include <numeric>

namespace trident {
namespace {

std::vector<Type> Untyped(size_t fields) { return std::vector(fields, Type::kAny); }

}  // namespace

Panes::Panes(const WindowPlan& plan, Run& run, const Chunk& own)
    : plan_(plan),
      run_(run),
      own_(own),
      stored_keys_(Untyped(plan.panes.shape->key_fields), run.budget()),
      stored_columns_(Untyped(own.columns.size()), run.budget()),
      scratch_(run.budget(), run.options().collide_hashes),
      table_(run.budget()),
      groups_(run.budget()),
      counts_(run.budget()),
      panes_(run.budget()),
      starts_(run.budget()) {
  ForEachSlice(run, own, [&](const Chunk& rows, size_t /*first*/) { Number(rows); });
  if (plan.time != WindowPlan::Time::kCount) return;
  counts_.resize(groups(), {kAfterAll, kBeforeAll});
  for (size_t row = 0; row < own.rows; ++row) {
    Limits& count = counts_[groups_[row]];
    count = {std::min(count.before, own[plan.arity() + kPaneLeast][row].as_int()),
             std::max(count.after, own[plan.arity() + kPaneGreatest][row].as_int() + 1)};
  }
}

void Panes::Number(const Chunk& keys) {
  table_.Insert({keys.columns.first(plan_.arity()), keys.rows}, scratch_, groups_.Extend(keys.rows));
}

void Panes::Keep(const Chunk& keys, std::span<const Entry> entries) {
  std::vector<uint32_t> present;
  for (uint32_t row = 0; row < keys.rows; ++row) {
    if (!entries[row].present()) continue;
    present.push_back(row);
    for (size_t field = plan_.arity() + kPaneLeast; field < stored_columns_.width(); ++field) {
      stored_columns_[field].Add(stored_columns_.arena().Copy(entries[row].value(field - plan_.arity() - kPaneLeast)));
    }
  }
  const size_t first = stored_keys_.size();
  stored_keys_.Append({keys.columns, keys.rows}, present);
  if (!present.empty()) Number(Slicer()(stored_keys_.view(), first, present.size()));
}

void Panes::AddAll(const StateView& state) {
  ForEachEntry(state, 0, run_.budget(), run_.options().collide_hashes,
               [&](const Chunk& keys, std::span<const Entry> entries, auto) {
                 run_.CheckStop();
                 Keep(keys, entries);
                 return true;
               });
}

void Panes::AddFilled(const StateView& state) {
  StateReader reader(run_.budget(), run_.options().collide_hashes);
  Columns keys(Untyped(plan_.arity() + 2), run_.budget());
  std::vector<uint32_t> groups;
  const auto look_up = [&] {
    DecodeKeys(table_.keys(), groups, plan_.arity(), keys);
    const Chunk wanted{keys.view(), groups.size()};
    Keep(wanted, reader.Find(state, wanted, 0, keys.arena()));
    keys.Clear();
    groups.clear();
  };
  for (uint32_t group = 0; group < counts_.size(); ++group) {
    const auto [before, after] = counts_[group];
    if (plan_.FirstEnd(before) > after) continue;
    for (int64_t start = std::max<int64_t>(plan_.FirstEnd(before) - plan_.size, 0); start < before;
         start += plan_.pane) {
      groups.push_back(group);
      keys[plan_.arity()].Add(start);
      keys[plan_.arity() + 1].Add(0);
      if (groups.size() == run_.options().chunk_rows) look_up();
    }
  }
  if (!groups.empty()) look_up();
}

void Panes::Arrange(int64_t before, int64_t after) {
  limits_ = {before, after};
  CheckRowCount(groups_.size());
  stored_ = {stored_columns_.view(), stored_keys_.size()};
  const Chunk keys = stored_keys();
  starts_.resize(groups() + 2, 0);
  for (const uint32_t group : groups_) ++starts_[group + 2];
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  panes_.resize(groups_.size());
  for (uint32_t row = own_.rows; row < groups_.size(); ++row) {
    panes_[starts_[groups_[row] + 1]++] = {keys[plan_.arity()][row - own_.rows].as_int(), row};
  }
  const int64_t* const starts = own_[plan_.arity()].ints();
  for (uint32_t row = 0; row < own_.rows; ++row) panes_[starts_[groups_[row] + 1]++] = {starts[row], row};

  const auto part = [&](const Pane& pane) {
    return stored(pane) ? keys[plan_.arity() + 1][pane.row - own_.rows].as_int() : kAfterAll;
  };
  const auto earlier = [&](const Pane& a, const Pane& b) {
    return a.start != b.start ? a.start < b.start : part(a) < part(b);
  };
  for (size_t group = 0; group < groups(); ++group) {
    const std::span<Pane> panes(&panes_[starts_[group]], &panes_[starts_[group + 1]]);
    if (!std::ranges::is_sorted(panes, earlier)) std::ranges::sort(panes, earlier);
  }
}

Panes::Limits Panes::LimitsOf(size_t group) const {
  if (plan_.time != WindowPlan::Time::kCount) return limits_;
  if (group >= counts_.size()) return {at(Of(group, group + 1).back(), kPaneGreatest).as_int() + 1, limits_.after};
  return {counts_[group].before, std::max(counts_[group].after, limits_.after)};
}

// Rows of one pane are less than a gap apart, so a session never divides a pane.
Panes::Window Panes::SessionOf(std::span<const Pane> panes) const {
  Window session{kAfterAll, kBeforeAll};
  size_t size = 0;
  while (size < panes.size()) {
    Window pane{kAfterAll, kBeforeAll};
    size_t next = size;
    for (; next < panes.size() && panes[next].start == panes[size].start; ++next) {
      pane.start = std::min(pane.start, at(panes[next], kPaneLeast).as_int());
      pane.end = std::max(pane.end, at(panes[next], kPaneGreatest).as_int() + plan_.pane);
    }
    if (size != 0 && pane.start >= session.end) break;
    session = {std::min(session.start, pane.start), pane.end};
    size = next;
  }
  session.panes = panes.first(size);
  return session;
}

void Panes::AddClosed(size_t group, std::vector<Window>& windows) const {
  const auto [before, after] = LimitsOf(group);
  std::span<const Pane> panes = Of(group, group + 1);
  while (plan_.sessions && !panes.empty()) {
    const Window session = SessionOf(panes);
    if (session.end > after) return;
    windows.push_back(session);
    panes = panes.subspan(session.panes.size());
  }
  const int64_t earliest = plan_.time == WindowPlan::Time::kCount ? 0 : kBeforeAll;
  for (int64_t end = plan_.FirstEnd(before); !panes.empty() && end <= after;) {
    if (panes[0].start < end - plan_.size) {
      panes = panes.subspan(1);
    } else if (panes[0].start >= end) {
      end = plan_.FirstEnd(panes[0].start);
    } else {
      const auto last = std::ranges::find_if(panes, [&](const Pane& pane) { return pane.start >= end; });
      windows.push_back({std::max(end - plan_.size, earliest), end, {panes.begin(), last}});
      end += plan_.slide;
    }
  }
}

size_t Panes::CountSpent(size_t group, int64_t& due) const {
  const int64_t after = LimitsOf(group).after;
  const std::span<const Pane> panes = Of(group, group + 1);
  size_t spent = 0;
  while (spent < panes.size()) {
    const Window window = plan_.sessions ? SessionOf(panes.subspan(spent))
                                         : Window{0, plan_.LastEnd(panes[spent].start), panes.subspan(spent, 1)};
    if (window.end > after) {
      due = std::min(due, plan_.sessions ? window.end : plan_.FirstEnd(std::max(panes[spent].start, after)));
      break;
    }
    spent += window.panes.size();
  }
  return spent;
}

}  // namespace trident
