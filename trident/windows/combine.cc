#include "trident/windows/combine.h"

#include <array>
#include <numeric>

namespace trident {

WindowCombiner::WindowCombiner(const WindowPlan& plan, Run& run)
    : plan_(plan),
      run_(run),
      combined_(plan.members, run),
      reader_(plan.members, run, false),
      made_(Concat(plan.key_types, std::array{Type::kInt, Type::kInt}), run.budget()) {
  for (const Grouping::Member& member : plan.members.members) loaded_.push_back(member.aggregator.make(run));
}

Chunk WindowCombiner::Read(const Panes& panes, size_t first_group, size_t end_group) {
  windows_.clear();
  groups_.clear();
  for (size_t group = first_group; group < end_group; ++group) {
    panes.AddClosed(group, windows_);
    groups_.resize(windows_.size(), group);
  }
  if (windows_.empty()) return {};
  for (const auto& accumulator : loaded_) accumulator->Resize(0);
  combined_.Clear();
  made_.Clear();
  Buffer<int64_t> numbers(run_.budget());
  numbers.resize(windows_.size());
  std::iota(numbers.begin(), numbers.end(), 0);
  const Column number{Type::kInt, numbers.data()};
  const std::span<const uint32_t> ids(combined_.Locate({{&number, 1}, numbers.size()}), numbers.size());
  for (size_t member = 0; member < loaded_.size(); ++member) Combine(panes, panes.Of(first_group, end_group), member);

  // An aggregator may give any number of rows for a window.
  const Chunk results = reader_.Read(combined_, ids);
  std::vector<uint32_t> groups(results.rows);
  auto* const starts = made_[plan_.arity()].Extend<int64_t>(results.rows);
  auto* const ends = made_[plan_.arity() + 1].Extend<int64_t>(results.rows);
  for (size_t row = 0; row < results.rows; ++row) {
    const int64_t window = results[0].ints()[row];
    groups[row] = groups_[window];
    starts[row] = windows_[window].start;
    ends[row] = windows_[window].end;
  }
  DecodeKeys(panes.keys(), groups, plan_.arity(), made_);
  columns_.assign(made_.view().begin(), made_.view().end());
  columns_.insert(columns_.end(), results.columns.begin() + 1, results.columns.end());
  return {columns_, results.rows};
}

// Each pane is loaded once, however many windows it is in.
void WindowCombiner::Combine(const Panes& panes, std::span<const Panes::Pane> all, size_t member) {
  constexpr size_t kAtOnce = 4096;
  constexpr size_t kAhead = 24;
  Accumulator& loaded = *loaded_[member];
  loaded.Resize(all.size());
  std::array<uint32_t, kAtOnce> into;
  std::array<uint32_t, kAtOnce> from;
  size_t pairs = 0;
  const auto flush = [&] {
    run_.CheckStop();
    combined_.accumulator(member).Combine({into.data(), pairs}, loaded, {from.data(), pairs}, combined_.arena());
    pairs = 0;
  };
  uint32_t unloaded = 0;
  for (uint32_t window = 0; window < windows_.size(); ++window) {
    const uint32_t first = windows_[window].panes.data() - all.data();
    const uint32_t end = first + windows_[window].panes.size();
    for (unloaded = std::max(unloaded, first); unloaded < end; ++unloaded) {
      panes.Prefetch(all[std::min(unloaded + kAhead, all.size() - 1)], kPaneSaved + member);
      loaded.Load(unloaded, panes.at(all[unloaded], kPaneSaved + member), combined_.arena());
    }
    for (uint32_t pane = first; pane < end; ++pane) {
      into[pairs] = window;
      from[pairs] = pane;
      if (++pairs == kAtOnce) flush();
    }
  }
  flush();
}

}  // namespace trident
