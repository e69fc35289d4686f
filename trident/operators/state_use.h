#pragma once

#include "trident/plan/graph.h"
#include "trident/state/catalog.h"

namespace trident {

// Notes that the plan reads or writes the state with that number.
inline void NoteStateUse(Graph& graph, size_t state) {
  graph.traits().uses_state = true;
  if (graph.states().specs()[state].shared != nullptr) graph.traits().uses_shared = state;
}

}  // namespace trident
