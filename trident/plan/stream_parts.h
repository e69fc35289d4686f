// What the steps of a stream add to its plan, beside their operators.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "trident/sink.h"

namespace trident {

struct WindowPlan;

struct PlannedSink {
  SinkSpec spec;
  Schema schema;
  // Distinct within the stream.
  std::string name;
};

struct StreamParts {
  enum class Kind : uint8_t { kStream, kTable, kJobStep };

  Kind kind = Kind::kStream;
  std::string name;
  Schema schema;
  std::vector<PlannedSink> sinks;
  // The states that it writes: the topology's, and those that hold its open windows.
  std::set<size_t> targets;
  std::vector<size_t> hidden;
  // By the address of their options.
  std::map<const void*, std::shared_ptr<const WindowPlan>> windows;
};

}  // namespace trident
