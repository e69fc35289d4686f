// The rows and time of a topology's steps, and counters of your own. docs/monitoring.md is the manual.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace trident {

class Topology;

// A number that only grows. Copies, and counters of one topology with the same name, are the same counter. Safe to
// share between threads.
class Counter {
 public:
  // A topology keeps this many names. What is added under any further one goes to the name kOther.
  static constexpr size_t kMostNames = 100;
  static constexpr std::string_view kOther = "(other)";

  // Throws Error unless the name is 1 to 100 bytes of UTF-8.
  Counter(const Topology& topology, std::string_view name);

  // It is not undone if the call or the batch then fails.
  void Add(uint64_t amount = 1) const;
  uint64_t value() const;

 private:
  friend class Meters;
  struct Cells;

  explicit Counter(std::shared_ptr<Cells> cells) : cells_(std::move(cells)) {}

  std::shared_ptr<Cells> cells_;
};

struct StepReport {
  // As explanations show it.
  std::string label;
  // Indexes of earlier steps.
  std::vector<uint32_t> inputs;
  // The fused pipeline that it is part of, or that it ends, from 1.
  uint32_t stage = 0;

  uint64_t rows_in = 0;
  uint64_t rows_out = 0;
  // Summed over threads, with its waits for other functions and for locks. For quick calls it comes from a sample.
  std::chrono::nanoseconds time{0};
};

struct PlanReport {
  enum class Kind : uint8_t { kFunction, kStream, kBatch, kTable, kJobStep };

  Kind kind = Kind::kFunction;
  // JOB.STEP for a job's step.
  std::string name;
  // Calls or batches that have begun.
  uint64_t runs = 0;
  std::vector<StepReport> steps;
};

struct Report {
  // By kind and name.
  std::vector<PlanReport> plans;
  std::map<std::string, uint64_t, std::less<>> counters;
};

// All that has run so far, in everything that was compiled from the topology. Safe beside its calls.
Report ReportOf(const Topology& topology);

}  // namespace trident
