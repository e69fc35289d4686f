#pragma once

#include <memory>
#include <vector>

#include "trident/windows/panes.h"

namespace trident {

// Turns the windows that close into rows, for one lane: the keys, the start, the end and the results.
class WindowCombiner {
 public:
  WindowCombiner(const WindowPlan& plan, Run& run);

  // Those of some groups. Valid until the next call.
  Chunk Read(const Panes& panes, size_t first_group, size_t end_group);

 private:
  void Combine(const Panes& panes, std::span<const Panes::Pane> all, size_t member);

  const WindowPlan& plan_;
  Run& run_;
  std::vector<Panes::Window> windows_;
  std::vector<uint32_t> groups_;  // Of each window.
  std::vector<std::unique_ptr<Accumulator>> loaded_;
  Groups combined_;
  GroupReader reader_;
  Columns made_;
  std::vector<Column> columns_;
};

}  // namespace trident
