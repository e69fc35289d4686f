// A program's steps as reports show them.
#pragma once

#include <cstdint>
#include <vector>

#include "trident/metrics.h"

namespace trident {

struct Program;

// A sink and the source of its results are one step here.
struct Outline {
  // With no figures.
  std::vector<StepReport> steps;
  // The index in `steps` of each node.
  std::vector<uint32_t> shown_as;
};

Outline OutlineOf(const Program& program);

}  // namespace trident
