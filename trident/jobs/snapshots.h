// Named copies of a run's positions and states, in the run's own store. Everything here throws Error.
#pragma once

#include <map>
#include <string>

#include "trident/jobs/history.h"
#include "trident/jobs/leftovers.h"

namespace trident {

// Changes must take turns.
class SavedRuns {
 public:
  explicit SavedRuns(const History& history) : history_(history), store_(history.store()) {}

  Store::Ticket Save(const RunRecord& run, const std::string& name) const;
  Store::Ticket Drop(const std::string& name) const;
  // The job of each, by its name.
  std::map<std::string, std::string> List() const;

  // The run as it was, and the names of the states that were copied.
  RunRecord RunOf(const std::string& name) const;
  Leftovers LeftoversOf(const std::string& name) const;
  std::vector<std::string> StatesOf(const std::string& name) const;
  // Puts the states back, and saves `run` with the positions, as one act.
  Store::Ticket Restore(const std::string& name, const RunRecord& run) const;

 private:
  Value Get(const std::string& name) const;

  const History& history_;
  Store& store_;
};

}  // namespace trident
