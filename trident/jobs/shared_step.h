// One step of a shared run, as the shared store has it. Everything here throws Error.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "trident/api/compiled.h"
#include "trident/jobs/shared_run.h"

namespace trident {

// Who runs a step of a shared run.
enum class Takers : uint8_t {
  kEveryone,  // It writes a state that each server has for itself.
  kBySlice,   // Any server may take a slice, and go on from where another left it.
  kAfresh,    // It writes only files: one server runs all of it, and another that takes over starts again.
  kOwner,     // It writes files and more, so only the server that began it can go on.
};

Takers TakersOf(Compiled& compiled);

// Safe to share between threads.
class SharedStep {
 public:
  // `attempt` is as in SharedRun::NameOf.
  SharedStep(SharedRun& run, const StepPlan& step, uint64_t attempt) : run_(run), step_(step), attempt_(attempt) {}

  // For each slice, its status if it has completed on any server.
  std::vector<std::optional<StepStatus>> Completed() const;
  void Complete(const StepStatus& slice) const;

  // Refuses a step that is not the one which others run in that place of the flow.
  void Enter(size_t place, Compiled& compiled) const;
  // For Takers::kOwner: whether that is this `server`.
  bool Owns(const std::string& server) const;
  // Why the owner has given it up, for those who wait; empty if it has not, or has gone on since.
  std::string OwnersFailure() const;
  void SetOwnersFailure(const std::string& cause) const;

  // As in RunnerOptions.
  std::string RecordOf(size_t partition) const { return run_.NameOf(step_.SliceName(partition), attempt_); }
  std::string SinkRun() const { return run_.NameOf(step_.name(), attempt_); }
  // The slice's record, which is made if there is none. A commit that expects a record fails once the run is over and
  // its records are dropped, while one that expected none would count the slice again.
  StreamRecord Record(Compiled& compiled, size_t partition) const;
  // Refuses an input that is not the same as on the server which first completed a slice. `completed` offers its own.
  void CheckInput(Compiled& compiled, std::optional<size_t> completed) const;

 private:
  std::string NameOf(std::string_view kind, const std::string& of) const;

  SharedRun& run_;
  const StepPlan& step_;
  uint64_t attempt_;
};

}  // namespace trident
